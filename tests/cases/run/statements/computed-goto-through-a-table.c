// run: interpret(0) == 60
// run: interpret(1) == 1021
// run: shifted(1, 65, 33) == 4
#define NEXT goto *handlers[*pc++ & 31]
#define ADD(n) add##n: sum += n; NEXT

/* Enough handlers for a switch on the index. The table repeats one, and is in another order. */
int interpret(int which)
{
	static const unsigned char programs[][6] = { { 1, 17, 18, 2, 41, 0 }, { 19, 3, 13, 0 } };
	static void *const handlers[] = {
		&&done,  &&add17, &&add16, &&add15, &&add14, &&add13, &&add12, &&add11, &&add10, &&add9,
		&&add8,  &&add7,  &&add6,  &&add6,  &&add4,  &&add3,  &&add2,  &&add1,  &&add17, &&add1000,
	};
	const unsigned char *pc = programs[which];
	int sum = 0;

	NEXT;
	ADD(1); ADD(2); ADD(3); ADD(4); ADD(6); ADD(7); ADD(8); ADD(9); ADD(10);
	ADD(11); ADD(12); ADD(13); ADD(14); ADD(15); ADD(16); ADD(17); ADD(1000);
done:
	return sum;
}

/* The machine's own mask serves for the first count, and not for the second. */
long long shifted(long long value, unsigned wide, unsigned narrow)
{
	return value << (wide & 63) << (narrow & 31);
}
