// run: f() == 30
struct pair { int a, b; };
static struct pair fixed[2] = { [0] = { 1, 2 }, [0] = { .b = 10 } };
int f(void) { struct pair p[2] = { [1].a = 5, [1] = { .b = 20 } }; return fixed[0].a + fixed[0].b + p[1].a + p[1].b; }
