/* The product becomes a shift, whose range clang 19 does not know for a negative value. */
__int128 quarters(int whole, int size) { return ((__int128)whole * 4 - 1) / size; }
