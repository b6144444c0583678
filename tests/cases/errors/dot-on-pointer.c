struct s { int a; };
int f(struct s *p) { return p.a; } // error: it is a pointer, so use `->`
