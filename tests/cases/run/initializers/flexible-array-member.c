// run: f(2) == 30
static struct { int count; short items[]; } list = { 3, { 10, 20, 30 } };
int f(int i) { return list.items[i]; }
