int g(int, int);
int f(void) { return g(1); } // error: too few arguments to `g`: expected 2, found 1
