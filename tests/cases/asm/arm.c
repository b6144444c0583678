/* Each statement sits beside the C that it must equal. `first_difference` returns the line of one that does not. */
#include "compare.h"

static int differs(u32 a, u32 b, u32 c)
{
	u32 x, y, cell = a;
	u64 wide = (u64)b << 32 | a, result = wide;

	asm("subs %Q0, %Q0, %1\n\tsbc %R0, %R0, #0" : "+r"(result) : "r"(c) : "cc");
	SAME(result, wide - c);
	asm("umlal %Q0, %R0, %1, %2" : "+&r"(result) : "r"(a), "r"(b));
	SAME(result, wide - c + (u64)a * b);
	asm("smull %Q0, %R0, %1, %2" : "=&r"(result) : "r"(a), "r"(b));
	SAME(result, (u64)((long long)(int)a * (int)b));
	asm("eor %0, %1, %1, ror #16 @ a comment" : "=r"(x) : "r"(a));
	SAME(x, a ^ (a >> 16 | a << 16));
	asm("cmp %1, %2; mov %0, #0; orrlt %0, %0, #1; orrhi %0, %0, #2" : "=&r"(x) : "r"(a), "r"(b) : "cc");
	SAME(x, ((int)a < (int)b) + 2 * (a > b));
	asm("rev16 %0, %1" : "=r"(x) : "r"(a));
	SAME(x, (a >> 8 & 0xff00ff) | (a << 8 & 0xff00ff00));
	asm("rbit %0, %1; clz %0, %0" : "=r"(x) : "r"(a));
	SAME(x, a ? __builtin_ctz(a) : 32);

	asm volatile("1: ldrex %0, [%2]\n"
		     "   teq %0, %3\n"
		     "   beq 2f\n"
		     "   rsb %0, %0, %4\n"
		     "   strex %1, %0, [%2]\n"
		     "   teq %1, #0\n"
		     "   bne 1b\n"
		     "2:" : "=&r"(x), "=&r"(y) : "r"(&cell), "r"(b), "r"(c) : "cc", "memory");
	SAME(cell, a == b ? a : c - a);
	asm volatile("swpb %0, %1, [%2]" : "=&r"(y) : "r"(b), "r"(&cell) : "memory");
	SAME(y << 8 | (cell & 0xff), (x & 0xff) << 8 | (b & 0xff));

	if (c) {
		register u64 dividend asm("r0") = wide, quotient asm("r2");
		register u32 divisor asm("r4") = c;

		asm("bl __do_div64" : "+r"(dividend), "=r"(quotient) : "r"(divisor) : "ip", "lr", "cc");
		SAME(quotient * c + (dividend >> 32), wide);
		SAME(dividend >> 32 < c, 1);
	}
	return 0;
}

int unknown(void) { asm volatile("wfi"); return 0; }
/* A flag that is not modelled must not be guessed. */
int unknown_flag(int x) { asm("movs %0, %0, lsl #1; adc %0, %0, #0" : "+r"(x) : : "cc"); return x; }
