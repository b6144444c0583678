#include <stdio.h>

static int square(int n)
{
	int result = n * n;

	return result;
}

static inline __attribute__((always_inline)) int sum_to(int last)
{
	int sum = 0;

	for (int i = 1; i <= last; i++)
		sum += square(i);
	return sum;
}

__attribute__((noinline)) void report(int sum)
{
	printf("sum %d\n", sum);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	int sum = sum_to(argc + 1);

	report(sum);
	return 0;
}
