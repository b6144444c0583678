// run: f() == 21
int target(void) { return 7; }
int other(void) __attribute__((alias("target")));
int renamed(void) __asm__("target");
extern int absent(void) __attribute__((weak));
int f(void) { return absent ? absent() : target() + other() + renamed(); }
