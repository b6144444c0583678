int setjmp(void *);
int f(void *buffer) { return setjmp(buffer); } // error: `setjmp` is not supported
