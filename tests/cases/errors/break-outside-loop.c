void f(void) { break; } // error: `break` is outside any loop
