int g(int);
long g(int); // error: conflicting types for `g`
