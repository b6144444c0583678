// run: f() == 408
// run: copied() == 14
#include <stdarg.h>
struct mixed { int i; double d; };
struct large { long long a, b, c; };
static int sum(int rounds, ...)
{
	va_list ap;
	double total = 0;
	va_start(ap, rounds);
	while (rounds--) {
		total += va_arg(ap, int);
		total += va_arg(ap, long long);
		total += va_arg(ap, double);
		struct mixed m = va_arg(ap, struct mixed);
		total += m.i + m.d + va_arg(ap, struct large).c;
		total += va_arg(ap, long double);
	}
	va_end(ap);
	return total;
}
#define ROUND (char)1, 2LL, 3.0f, (struct mixed){ 4, 5 }, (struct large){ .c = 80 }, 7.0L
int f(void) { return sum(4, ROUND, ROUND, ROUND, ROUND); }
static int twice(va_list ap) { va_list again; va_copy(again, ap); return va_arg(ap, int) + va_arg(again, int); }
static int start(int unused, ...) { va_list ap; va_start(ap, unused); return twice(ap); }
int copied(void) { return start(0, 7); }
