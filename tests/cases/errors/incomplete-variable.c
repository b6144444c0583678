struct s;
void f(void) { struct s s; } // error: incomplete type `struct s`
