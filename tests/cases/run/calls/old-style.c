// run: f() == 47
int f(void) { return later(300, 1.5f, 2); }
later(c, x, n) unsigned char c; float x; { return c + x * n; }
