#include <setjmp.h>
int next(void), use(int, int);
int f(jmp_buf buffer) { return use(next(), setjmp(buffer)); } // error: `setjmp` after another operand
