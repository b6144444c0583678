int f(void) { goto in; return ({ in: 1; }); } // error: jumps into a statement expression
