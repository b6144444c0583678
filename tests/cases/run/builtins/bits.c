// run: counts(0x00f0) == 24040405
// run: counts(1) == 31000101
// run: swapped(0x0102030405060708) == 0x0807060504030201
// run: signs(-1) == 31
_Static_assert(__builtin_clzll(1) == 63 && __builtin_bswap16(0x102) == 0x201 && __builtin_ffs(0) == 0, "");
int counts(unsigned x) { return __builtin_clz(x) * 1000000 + __builtin_ctz(x) * 10000 + __builtin_popcount(x) * 100 + __builtin_ffs(x); }
unsigned long long swapped(unsigned long long x) { return __builtin_bswap64(x); }
int signs(int x) { return __builtin_clrsb(x); }
