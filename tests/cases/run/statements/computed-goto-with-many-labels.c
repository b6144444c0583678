// run: interpret(0) == 18
// run: interpret(1) == 180
static int cleaned;
static void clean(int *unused) { cleaned++; }

#define NEXT goto *handlers[*pc++]
#define ADD(n) add##n: sum += n; NEXT

/* The jumps share a switch for each scope, and one that leaves a scope still runs its cleanup. */
int interpret(int which)
{
	static const unsigned char programs[][8] = { { 1, 8, 4, 5, 0 }, { 2, 3, 9, 6, 7, 9, 0 } };
	static void *const handlers[] = {
		&&done, &&add1, &&add2, &&add3, &&add4, &&add5, &&add6, &&add7, &&add8, &&scoped,
	};
	const unsigned char *pc = programs[which];
	int sum = 0;

	cleaned = 0;
	NEXT;
	ADD(1); ADD(2); ADD(3); ADD(4); ADD(5); ADD(6); ADD(7); ADD(8);
scoped:
	{
		int guard __attribute__((cleanup(clean)));

		NEXT;
	}
done:
	return sum + 81 * cleaned;
}
