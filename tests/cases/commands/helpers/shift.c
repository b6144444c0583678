unsigned long long shift(unsigned long long a, int n) { return a << n; }
