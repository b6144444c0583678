// run: minus_one(10) == 10
// run: product(6, 7) == 42
// run: local() == 2
typedef int T;
int minus_one(char T) { return sizeof(T) + (T)-1; }
int product(int T, int x) { T *= x; return T; }
int local(void) { int T; T = 1; T++; return T; }
