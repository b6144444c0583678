// run: exhaustive() == 0
// run: wide(0x100000000, 0x80000000) == 1
// run: wide(0x100000000, -2147483648) == 0
// run: mixed(0xffffffffffffffff, -1) == 1
// run: mixed(0x8000000000000000, -1) == 0
#define CHECK(op, name, A, B, R) { \
	R r; long long exact = (long long)(A)a op (long long)(B)b; \
	wrong += __builtin_##name##_overflow((A)a, (B)b, &r) != (exact != (R)exact) || r != (R)exact; }
#define ALL(A, B, R) CHECK(+, add, A, B, R) CHECK(-, sub, A, B, R) CHECK(*, mul, A, B, R)
static const int edges[] = { 0, 1, -1, 127, -128, 255, 65536, 0x7fffffff, -0x7fffffff - 1 };
int exhaustive(void)
{
	int wrong = 0;
	for (int i = 0; i < 81; i++) {
		int a = edges[i / 9], b = edges[i % 9];
		ALL(int, int, int) ALL(int, unsigned, unsigned) ALL(unsigned, int, int) ALL(int, int, unsigned char)
		ALL(unsigned short, unsigned, signed char)
	}
	return wrong;
}
int wide(long long a, long long b) { long long r; return __builtin_mul_overflow(a, b, &r); }
int mixed(unsigned long long a, int b) { long long r; return __builtin_mul_overflow(a, b, &r); }
