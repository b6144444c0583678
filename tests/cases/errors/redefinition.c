int f(void) { return 0; }
int f(void) { return 1; } // error: redefinition of `f`
