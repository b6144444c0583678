/* A quotient of more than 64 bits. */
#include <linux/math64.h>

u64 scale(u64 value, u64 times, u64 by)
{
	return mul_u64_u64_div_u64(value, times, by);
}
