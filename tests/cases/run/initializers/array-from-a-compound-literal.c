// run: f() == 1
#define ADDRESS ((unsigned char[6]){ 1, 0x10, 0x18, [5] = 2 })
static unsigned char sized[6] = ADDRESS;
static const unsigned char constant[] = ADDRESS;
static int longer[] = (int[5]){ 7 }, counted[] = (int[]){ 1, 2, 3 };
int f(void)
{
	static unsigned char inside[6] = ADDRESS;

	return sized[1] == 0x10 && inside[5] == 2 && sizeof constant == 6 && constant[2] == 0x18 &&
	       sizeof longer == 5 * sizeof(int) && longer[0] == 7 && sizeof counted == 3 * sizeof(int);
}
