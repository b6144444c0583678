// run: values(3) == 113
// run: retries(4) == 10
// run: keeps_registers(7) == 1
// run: nested(2) == 21
// run: keeps_arrays(5) == 1
// run: aggregates(4) == 45
// run: kept_results(6) == 660
// run: among_operands(3) == 3071
#include <setjmp.h>

static jmp_buf outer;
static void (*volatile jump)(jmp_buf, int) = longjmp;

/* It uses every register that a call should keep. */
__attribute__((noinline)) static int churn(jmp_buf to, int depth, int value)
{
	volatile int seed = depth;
	int a = seed * 3, b = seed * 5, c = seed * 7, d = seed * 11, e = seed * 13, f = seed * 17, g = seed * 19, h = seed * 23;
	char *scratch = __builtin_alloca(seed + 64);
	__builtin_memset(scratch, 0x55, seed + 64);
	if (depth == 0)
		jump(to, value);
	return (churn(to, depth - 1, value) * a + b) * c * d ^ e * f * seed + g * h * seed + scratch[seed];
}

int values(int n)
{
	switch (setjmp(outer)) {
	case 0: return churn(outer, 2, 0);
	case 1: return churn(outer, 2, -5);
	case -5: return 110 + n;
	}
	return -1;
}

int retries(int n)
{
	volatile int total = 0;
	for (int i = 1; i <= n; i++)
		if (!setjmp(outer))
			churn(outer, i, i);
		else
			total += i;
	return total;
}

int keeps_registers(int n)
{
	volatile int seed = n;
	int a = seed + 1, b = seed + 2, c = seed + 3, d = seed + 4, e = seed + 5, f = seed + 6, g = seed + 7;
	return retries(2) + a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g == 3 + 28 * 7 + 140;
}

int nested(int n)
{
	jmp_buf inner;
	int code;
	if ((code = setjmp(outer)))
		return code;
	if ((code = setjmp(inner)))
		longjmp(outer, code * 10 + 1);
	return churn(inner, 3, n);
}

int keeps_arrays(int n)
{
	char text[n];
	volatile int rounds = 0;
	__builtin_memset(text, 'k', n);
	setjmp(outer);
	/* Were the stack not given back, these would overflow it. */
	if (rounds++ < 100) {
		char *volatile large = __builtin_alloca(n * 40000);
		churn(outer, 1, !!large);
	}
	return text[0] == 'k' && text[n - 1] == 'k';
}

struct many { long words[6]; };
static struct many pass(struct many in)
{
	if (!setjmp(outer))
		churn(outer, 3, 1);
	return (struct many){ { in.words[5], 5 } };
}
int aggregates(int n) { struct many out = pass((struct many){ .words[5] = n }); return out.words[0] * 10 + out.words[1]; }

int kept_results(int n)
{
	volatile int sum = 0;
	struct { int codes[4]; } record, *volatile to = &record;
	int first = setjmp(outer);
	if (!first)
		churn(outer, 3, n);
	sum += first;
	to->codes[n & 3] = setjmp(outer);
	if (!record.codes[n & 3])
		churn(outer, 3, 10 * n);
	return 10 * (sum + record.codes[n & 3]);
}

static int weigh(long long a, double b, int c, _Bool d) { return 1000 * a + 10 * c * (b > 1) + d; }
int among_operands(int n)
{
	int result = weigh(n, n / 2.0, setjmp(outer), n > 2);
	if (result == 3001)
		churn(outer, 2, 7);
	return result;
}
