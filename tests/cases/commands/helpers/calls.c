void panic(const char *);
void stop(void) { panic("no"); }
