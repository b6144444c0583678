// On x86 a long double has 64 bits of precision and 15 of exponent, in constants too.
// targets: x86
// run: holds_integers(0x8000000000000001) == 1
// run: constants() == 1
// run: third(1) == 0xaaaaaaaaaaaaaaab
// run: range(4) == 1
// run: signs(0) == 1
// run: narrow(-3, 250) == 247
// run: steps(5) == 56
// run: results(3) == 21
// run: halved(-0.75) == -0.375
// run: unordered(0) == 1
// run: quad(1) == 1
// run: interchange(3) == 1
#include <float.h>
#include <stdarg.h>

typedef unsigned long long u64;
static const long double table[] = { 0.1L, 1 + 0x1p-63L, -LDBL_MAX };
_Static_assert(LDBL_MANT_DIG == 64 && (u64)18446744073709551615.0L == -1ULL, "");

int holds_integers(u64 odd) { long double copy = odd; return (u64)copy == odd && (u64)(copy - 2) == odd - 2; }
int constants(void)
{
	const volatile long double *p = table;
	return p[0] != 0.1 && *(const u64 *)p == 0xcccccccccccccccd && p[1] - 1 == LDBL_EPSILON && p[2] < -1e4000L;
}
u64 third(int one) { return one / 3.0L * 0x1p65L; }
int range(int four)
{
	long double huge = 1e4000L * four, tiny = LDBL_MIN / four;
	return __builtin_isfinite(huge) && __builtin_isinf((double)huge) && __builtin_isinf(huge * huge) &&
	       tiny > 0 && !__builtin_isnormal(tiny) && __builtin_isnormal(tiny * four) && (_Bool)tiny;
}
int signs(int zero)
{
	long double minus = -(long double)zero;
	return __builtin_signbit(minus) && !minus && !__builtin_signbit(__builtin_fabsl(minus)) &&
	       __builtin_copysignl(1e4000L, minus) == -1e4000L && !(int)(minus + 0.5L);
}
int narrow(signed char a, unsigned char b) { return (unsigned char)((long double)a + (long double)b); }
int steps(int n) { long double x = n, old = x++; return old * 10 + x; }

struct boxed { long double value; };
__attribute__((noinline)) static struct boxed box(long double x) { return (struct boxed){ x }; }
__attribute__((noinline)) static long double sum(int count, ...)
{
	long double total = 0;
	va_list list;
	va_start(list, count);
	while (count--)
		total += va_arg(list, long double);
	return total;
}
int results(int n)
{
	// The x87 stack has room for eight, so a result that is left there soon shows.
	for (int i = 0; i < 20; i++)
		sum(0), box(i);
	return sum(3, box(n).value, 2.0L * n, n > 0 ? 4.0L * n : 0);
}
long double halved(long double x) { return x / 2; }
int unordered(int zero)
{
	long double nan = 0.0L / zero;
	return nan != nan && !(nan < 1) && !(nan <= 1) && !(nan > 1) && !(nan >= 1) && !(nan == nan) && __builtin_isnan(nan);
}
int quad(int one) { _Float128 x = one + 0x1p-112f128; return x > 1 && (long double)x == 1 && sizeof x == 16; }
int interchange(int n)
{
	_Float32 a = n;
	return _Generic(a + 1.0f, _Float32: 1, float: 0) && _Generic(a * 1.0f64, _Float64: 1, double: 0) && a / 2 == 1.5f32x;
}
