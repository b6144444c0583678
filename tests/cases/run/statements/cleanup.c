// run: order() == 3214
// run: leaving_a_loop() == 112
// run: value_is_taken_first() == 5
static int trace;
static void note(int *digit) { trace = trace * 10 + *digit; *digit = 0; }
#define noted __attribute__((cleanup(note)))
int order(void)
{
	trace = 0;
	{
		int a noted = 1, b noted = 2;
		{ int c noted = 3; goto out; }
	}
out:	{ int d noted = 4; }
	return trace;
}
int leaving_a_loop(void)
{
	trace = 0;
	for (int outer noted = 2, i = 0;; i++) {
		int inner noted = 1;
		if (!i)
			continue;
		break;
	}
	return trace;
}
int value_is_taken_first(void) { int x noted = 5; return x; }
