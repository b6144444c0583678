struct s { int a; };
int f(struct s s) { return s; } // error: expected `int`, found `struct s`
