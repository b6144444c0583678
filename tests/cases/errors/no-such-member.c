struct s { int a; };
int f(struct s *p) { return p->b; } // error: `struct s` has no member `b`
