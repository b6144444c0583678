/* Clang sees that the sum fits 64 bits, and divides in those. */
__int128 days(int hours) { return ((__int128)hours + 23) / 24; }
