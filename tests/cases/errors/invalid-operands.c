double f(double x) { return x % 2; } // error: invalid operands to `%`: `double` and `int`
