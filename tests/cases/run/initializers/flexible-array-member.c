// run: f(2) == 30
static struct { int count; short items[]; } list = { 3, { 10, 20, 30 } };
int f(int i) { return list.items[i]; }

// As in gcc, an array may hold such structs while their flexible members stay empty.
// run: in_array(1) == 4
static struct { int count; short items[]; } lists[] = { { 3, {} }, { 4 } };
int in_array(int i) { return lists[i].count; }
