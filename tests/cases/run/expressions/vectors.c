// run: arithmetic(3) == 7162534
// run: wraps(200) == 144
// run: compares(2) == 1
// run: casts(1) == 1
// run: shuffles(5) == 1
// run: in_structs(4) == 1
// run 64-bit i686: alignment() == 16
// run arm: alignment() == 8
typedef int v4 __attribute__((vector_size(16)));
typedef float f4 __attribute__((vector_size(16)));
typedef unsigned char b8 __attribute__((vector_size(8)));
static const v4 steps = (v4){ 1, 2, 3, 4 } * 9;

__attribute__((noinline)) static v4 scaled(v4 v, b8 by) { return v * by[7]; }
static int digits(v4 v) { return ((v[0] * 100 + v[1]) * 100 + v[2]) * 100 + v[3]; }

int arithmetic(int n) { v4 v = scaled(steps, (b8){} + (unsigned char)n) / n; v -= 1; v--; return digits(-~v - 1); }
int wraps(unsigned char n) { b8 v = { n }; v += v; return (v >> 0)[0]; }
int compares(int n) { v4 mask = (f4){ 1, 2, 3, 4 } > (float)n; return digits(mask) == -101; }
int casts(int one)
{
	f4 converted = __builtin_convertvector((v4){ one, -2 }, f4);
	return converted[1] == -2 && ((v4)converted)[0] == 0x3f800000 && (long long)(b8){ one, 2 } == 0x201;
}
int shuffles(int five)
{
	v4 a = { 1, 2, 3, 4 }, b = a + 4, mask = { five, 0, 7, 10 };
	a = __builtin_shuffle(a, (v4){ 1, 0, 3, 2 });
	return digits(a) == 2010403 && digits(__builtin_shuffle(a, b, mask)) == 6020804 &&
	       __builtin_shufflevector(a, b, 7, 1)[0] == 8;
}
int in_structs(int n)
{
	struct __attribute__((packed)) { char c; v4 v[2]; } s = { 1, { steps, { n, n } } };
	for (int i = 0; i < n; i++)
		s.v[1][i] += i;
	return digits(s.v[0] + s.v[1]) == 13232939;
}
int alignment(void) { return __builtin_offsetof(struct { char c; v4 v; }, v); }
