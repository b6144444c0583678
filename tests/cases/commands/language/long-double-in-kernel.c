long double scale(long double x) { return x * 3; }
