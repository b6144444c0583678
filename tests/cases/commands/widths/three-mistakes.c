/* Each is fine where a `long` has 64 bits. The division after them must still be found. */
void take(unsigned long *);
unsigned long high(void) { return 1UL << 40; }
unsigned long long handle(void *object) { return (unsigned long long)object; }
void pass(__SIZE_TYPE__ *size) { take(size); }
long long rate(long long bytes, int time) { return bytes / time; }
