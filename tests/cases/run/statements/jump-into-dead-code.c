// run: f(1) == 12
// run: f(0) == 0
int f(int go)
{
	int n = 0;
	if (go)
		goto inside;
	if (0) {
		while (n < 10) {
			n++;
inside:
			n += 3;
			n -= n == 3 ? 3 : 0;
		}
	}
	return n;
}
