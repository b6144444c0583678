// run: fixed(3) == 9
// run: fixed(4) == 7
// run: evaluated_once() == 61
// run: nested(1, 2) == 5
// run: nested(1, 0) == 0
static const char table[] = { [0 ... 7] = 7, [3] = 9 };
static struct { int key, value; } grid[3][3] = { [0 ... 2][1 ... 2].value = 5 };
int fixed(int i) { return table[i]; }
int evaluated_once(void) { int n = 0, a[6] = { [0 ... 5] = ++n }, sum = 0; for (int i = 0; i < 6; i++) sum += a[i]; return sum * 10 + n; }
int nested(int i, int j) { return grid[i][j].value; }
