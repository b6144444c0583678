// run: f(-5) == 1
// run: f(3) == 2
// run: f(70000) == 7
// run: f(100001) == 4
// run: duff(7) == 7
int f(int x)
{
	int r = 0;
	switch (x) {
	case -9 ... -1: return 1;
	case 2: case 3: r = 2; break;
	case 1000 ... 100000: r = 3;
	default: r += 4;
	}
	return r;
}
int duff(int n)
{
	int done = 0, rounds = (n + 2) / 3;
	switch (n % 3) {
	case 0: do { done++;
	case 2:      done++;
	case 1:      done++;
		} while (--rounds);
	}
	return done;
}
