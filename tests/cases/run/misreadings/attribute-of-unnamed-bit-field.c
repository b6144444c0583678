// run: offset() == 9
struct s { char first; int : 3 __attribute__((aligned(8))); char last; };
int offset(void) { return __builtin_offsetof(struct s, last); }
