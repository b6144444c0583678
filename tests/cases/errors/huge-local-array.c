void f(void) { char huge[1ULL << 46]; } // error: the limit on object size
