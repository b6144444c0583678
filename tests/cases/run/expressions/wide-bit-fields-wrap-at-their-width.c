// run: sum(0xffffffffff, 2) == 1
// run: shifted(0x8000000001) == 2
// run: complement(0) == 0xffffffffff
// run: widened(0xffffffffff) == 0x10000000001
struct s { unsigned long long x : 40; };
unsigned long long sum(long long a, int b) { struct s s = { a }; return s.x + b; }
unsigned long long shifted(long long a) { struct s s = { a }; return s.x << 1; }
unsigned long long complement(long long a) { struct s s = { a }; return ~s.x; }
unsigned long long widened(long long a) { struct s s = { a }; return s.x + 2ULL; }
