// run: f(1) == 101
// run: not_evaluated() == 0
static int table[__builtin_constant_p(3 + 4) ? 1 : -1];
int f(volatile int x) { return __builtin_constant_p("text") * 100 + __builtin_constant_p(x) * 10 + __builtin_choose_expr(__builtin_constant_p(x), 5, 1); }
int not_evaluated(void) { int n = 0; return __builtin_constant_p(n++) + n + table[0]; }
