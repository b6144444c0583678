// run: f() == 3
// run: once() == 11
static int x = 0;
static int set(void) { x = 2; return 1; }
int f(void) { x = 0; x |= set(); return x; }
int once(void) { int a[2] = { 0 }, i = 0; a[i++] += 10; return a[0] + i; }
