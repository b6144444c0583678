// run: mixed_signs(-1) == 0
// run: narrow(300) == 44
// run: to_bool(256) == 1
// run: shifted(1) == -2147483648
// run: float_round_trip(7) == 3
int mixed_signs(int x) { return x < 1u; }
int narrow(int x) { unsigned char c = 0; c += x; return c; }
int to_bool(int x) { _Bool b = x; b++; return b; }
long long shifted(char c) { return c << 31LL; }
int float_round_trip(short x) { int n = x; n *= 0.5; return n; }
