unsigned long long tenths(unsigned long long a) { return a / 10; }
