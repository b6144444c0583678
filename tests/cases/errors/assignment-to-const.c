void f(const int *p) { *p = 1; } // error: cannot assign to a read-only object
