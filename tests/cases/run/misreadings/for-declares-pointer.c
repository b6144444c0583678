// run: f() == 5
typedef int T;
int f(void)
{
	int p = 5;
	for (T *p;;) {
		p = 0;
		break;
	}
	return p;
}
