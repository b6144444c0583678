/* Each statement sits beside the C that it must equal. `first_difference` returns the line of one that does not. */
#include "compare.h"

static int differs(u32 a, u32 b, u32 c)
{
	u32 x = a, y = b, cell[4] = { a, b, c, 0 };
	u64 wide = (u64)b << 32 | a;
	_Bool flag;

	asm("addl %2, %0\n\tadcl $0, %1" : "+r"(x), "+r"(y) : "rm"(c) : "cc");
	SAME((u64)y << 32 | x, wide + c);
	asm("cmpl %2, %1" : "=@ccl"(flag) : "r"(a), "r"(b));
	SAME(flag, (int)a < (int)b);
	asm("cmp %2, %1; setbe %0" : "=q"(flag) : "r"(a), "r"(b));
	SAME(flag, a <= b);
	asm("cmp %2, %1; sbb %0, %0" : "=r"(x) : "r"(a), "r"(b));
	SAME(x, -(u32)(a < b));
	asm("bsrl %1, %0; cmovzl %2, %0" : "=&r"(x) : "rm"(a), "r"(-1));
	SAME(x, a ? 31u - __builtin_clz(a) : ~0u);
	asm("bswapl %0; rorl $8, %0" : "=r"(x) : "0"(a));
	SAME(x, __builtin_bswap32(a) >> 8 | __builtin_bswap32(a) << 24);
	asm("movb %b1, %b0" : "=q"(x) : "q"(b), "0"(a));
	SAME(x, (a & ~0xffu) | (b & 0xff));

	asm("mull %3" : "=a"(x), "=d"(y) : "0"(a), "rm"(b));
	SAME((u64)y << 32 | x, (u64)a * b);
	asm("mull %3" : "=a"(x), "=d"(y) : "%0"(b), "rm"(c));
	SAME((u64)y << 32 | x, (u64)b * c);
	if (b < c) {
		asm("divl %4" : "=a"(x), "=d"(y) : "0"(a), "1"(b), "rm"(c));
		SAME((u64)x * c + y, wide);
		SAME(y < c, 1);
	}
#ifdef __i386__
	asm("" : "=a"(x), "=d"(y) : "A"(wide));
	SAME((u64)y << 32 | x, wide);
#else
	u64 quotient, rest, divisor = (u64)c << (a & 31) | 1, high = wide % divisor;

	asm("divq %4" : "=a"(quotient), "=d"(rest) : "0"(~wide), "1"(high), "r"(divisor));
	SAME((unsigned __int128)quotient * divisor + rest, (unsigned __int128)high << 64 | ~wide);
	SAME(rest < divisor, 1);
#endif

	asm volatile("lock; btsl %2, %0" : "+m"(cell[0]), "=@ccc"(flag) : "r"(32 + a % 32) : "memory");
	SAME(flag, b >> a % 32 & 1);
	SAME(cell[1], b | 1u << a % 32);
	asm volatile("lock cmpxchgl %[new], %[cell]" : "=a"(x), [cell] "+m"(cell[2]) : [new] "r"(a), "0"(b));
	SAME(x, c);
	SAME(cell[2], b == c ? a : c);
	x = b;
	asm volatile("xaddl %0, %1" : "+r"(x), "+m"(cell[0]));
	SAME((u64)x << 32 | cell[0], (u64)a << 32 | (a + b));

	u32 *to = cell;
	unsigned long count = 3;

	asm volatile("rep; stosl" : "+D"(to), "+c"(count) : "a"(c) : "memory");
	SAME(cell[2] + cell[3], c);
	SAME(to - cell, 3);
	asm goto("testl %0, %0; js %l[negative]" : : "r"(a) : "cc" : negative);
	SAME(a >> 31, 0);
	return 0;
negative:
	SAME(a >> 31, 1);
	return 0;
}

int unknown(void) { asm volatile("wbinvd"); return 0; }
/* A flag that is not modelled must not be guessed. */
int unknown_flag(int x) { _Bool carry; asm("shll $1, %1" : "=@ccc"(carry), "+r"(x)); return carry; }
