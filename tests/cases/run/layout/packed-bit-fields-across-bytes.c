// run: f(0x123456789abcdef) == 0x123456789abcdef
// run: neighbours() == 1
// run: size() == 10
struct __attribute__((packed)) s { unsigned char low : 5; long long wide : 62; unsigned high : 7; };
long long f(long long x) { struct s s = { 31, 0, 127 }; s.wide = x; return s.wide; }
int neighbours(void) { struct s s = { 21, -1, 85 }; s.wide = 0; return s.low == 21 && s.high == 85; }
int size(void) { return sizeof(struct s); }
