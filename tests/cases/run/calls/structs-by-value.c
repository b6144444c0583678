// run: f(5) == 5056
// run: swapped(1, 2) == 21
struct small { char c; short s; };
struct mixed { double d; int i; };
struct large { int words[9]; };
struct pair { int a, b; };
static struct large combine(struct small s, struct mixed m, struct large l) { l.words[8] += s.s * 10 + m.i + (int)m.d; return l; }
static struct pair swap(const struct pair *p) { struct pair r; r.a = p->b; r.b = p->a; return r; }
int f(int n)
{
	struct large l = { .words[8] = n * 1000 };
	return combine((struct small){ 0, n }, (struct mixed){ 1.5, n }, l).words[8] + l.words[8] - n * 1000;
}
int swapped(int a, int b) { struct pair p = { a, b }; p = swap(&p); return p.a * 10 + p.b; }
