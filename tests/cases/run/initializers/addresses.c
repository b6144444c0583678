// run: f() == 1
struct node { struct node *next; int values[4]; };
static struct node ring = { &ring, { 1, 2, 3, 4 } };
static int *third = &ring.values[1] + 1;
static const char *tail = "kernel" + 3;
static int *literal = (int[]){ 8, 9 };
static unsigned long as_number = (unsigned long)&ring;
static struct node copied = (struct node){ .next = &ring };
int f(void) { return ring.next == copied.next && *third == 3 && *tail == 'n' && literal[1] == 9 && as_number == (unsigned long)&ring; }
