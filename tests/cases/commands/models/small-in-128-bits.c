/* Clang sees that the sum fits 64 bits, and divides in those. */
__int128 days(int hours) { return ((__int128)hours + 23) / 24; }
/* Nor can these be the one value whose quotient by -1 does not fit. */
__int128 pages(int bytes, int size) { return ((__int128)bytes + size - 1) / size; }
__int128 scaled(int value, int times, int over) { return (__int128)value * times / over; }
