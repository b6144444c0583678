/* The C library returns a long double in st0, and reads all of one that it is given. */
#include <stdio.h>

long double sqrtl(long double), strtold(const char *, char **), fmal(long double, long double, long double);

int main(int count, char **arguments)
{
	long double (*volatile root)(long double) = sqrtl;

	printf("%.19Lf %La %Lg\n", root(count + 1), strtold("0.1", 0) - 0.1L, fmal(1e4000L, count, 1e4000L));
	return 0;
}
