// run: product(2, 3) == -1329
// run: quotients(2) == 1
// run: mixed(2) == 1
// run: integers(7) == 1
// run: updates(1) == 1
// run: constants() == 1
#include <complex.h>

static const double complex unit = I, table[] = { (1 + 2 * I) / (3 - 4 * I) * 5, unit * unit };
__attribute__((noinline)) static float complex times(float complex a, long double complex b) { return a * b; }

int product(int a, int b) { double complex z = times(a + b * I, 4 + 7 * I) + 3 * I; return creal(z) * 100 - cimag(z); }
int quotients(int two)
{
	double complex large = CMPLX(1e300, two * 1e300), z = (-5 + 10 * I) / (1 + two * I), w = (2 + 11 * I) / (two + I);
	return large / large == 1 && z == 3 + 4 * I && w == z && 5 / (1 + two * I) == 1 - 2 * I;
}
int mixed(int two)
{
	double complex infinite = CMPLX(__builtin_inf(), 1) * two, zero = two - 2;
	return cimag(infinite) == 2 && !zero && (_Bool)(two * I) && (int)(two + I) == 2 && 1 - two * I == conj(1 + 2 * I) &&
	       -(two + I) != -two && (two ? two : I) == 2 && _Generic(1.0f * I + 1.0, double complex: 1);
}
int integers(int n) { _Complex int z = n + 2i; _Complex signed char small = ~z; return z * small == 53 && sizeof small == 2; }
int updates(int one)
{
	struct __attribute__((packed)) { char c; double complex z; } s = { 1, { one } };
	double complex old = s.z++;
	__imag__ s.z = 3;
	s.z *= s.z;
	return old == 1 && s.z == -5 + 12 * I;
}
int constants(void) { const volatile double complex *p = table; return p[0] == -1 + 2 * I && p[1] == -1; }
