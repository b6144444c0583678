int g(void);
int x = g(); // error: must be a constant
