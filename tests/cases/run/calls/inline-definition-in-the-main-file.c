// run: f(4) == 8
inline __attribute__((noinline)) int twice(int x) { return 2 * x; }
int f(int x) { return twice(x); }
