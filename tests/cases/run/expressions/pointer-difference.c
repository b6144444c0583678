// run: f(1, 6) == -5
// run: f(6, 1) == 5
struct odd { char bytes[12]; };
static struct odd table[8];
int f(int a, int b) { return &table[a] - &table[b]; }
