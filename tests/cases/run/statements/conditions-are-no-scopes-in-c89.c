// flags: -std=gnu89
// run: f() == 1
enum { MODE };
int f(void) { if (sizeof(enum { MODE = 1 })) {} return MODE; }
