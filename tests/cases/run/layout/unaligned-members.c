// run: f(2) == 0x04030201
struct __attribute__((packed)) s { char pad; int words[3]; struct { int x; } inner; };
static struct s s __attribute__((aligned(4)));
int f(int i) { s.words[i] = 0x04030201; s.inner.x = s.words[i]; return s.inner.x; }
