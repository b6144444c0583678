// run: anywhere(0) == 3
// run: anywhere(5) == 13
// run: steps(1000) == 3000
// loops: closed
static const volatile char table[8];

/* A prefetch never faults, changes no register, and evaluates its arguments. */
long anywhere(long address)
{
	const char *at = (const char *)address;
	long before = address + 1;

	__builtin_prefetch(at++);
	__builtin_prefetch(at + 4096 * address, 1, 0);
	__builtin_prefetch((const void *)&table[address]);
	return before + (long)at + 1;
}

/* It keeps no loop alive. */
int steps(int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++) {
		__builtin_prefetch((const char *)table + i);
		sum += 3;
	}
	return sum;
}
