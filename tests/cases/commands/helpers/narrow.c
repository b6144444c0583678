unsigned int narrow(unsigned int a, unsigned int b) { return a / b; }
