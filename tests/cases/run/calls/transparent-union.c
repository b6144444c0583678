// run: f(4) == 8
typedef union { int *number; char **text; } argument __attribute__((transparent_union));
static int doubled(argument a) { return a.number ? *a.number * 2 : 0; }
int f(int x) { return doubled(&x) + doubled(0); }
