// run: statics() == 1
// run: automatics(7) == 1
struct point { int x, y; };
struct shape { char name[4]; struct point corners[3]; union { int tag; char letter; }; };
#define SHAPE(n) { "ab", .corners[1] = { 1, 2 }, 3, n, .corners[0].y = 5, .tag = -1, .letter = 1 }
static int is_right(const struct shape *s)
{
	const struct point *c = s->corners;
	return s->name[1] == 'b' && !s->name[3] && !c[0].x && c[0].y == 5 && c[1].y == 2 && c[2].x == 3 && c[2].y == 7 &&
	       s->letter == 1;
}
int statics(void) { static const struct shape s = SHAPE(7); return is_right(&s); }
int automatics(int n) { struct shape s = SHAPE(n); return is_right(&s); }
