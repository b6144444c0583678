/* `do_div` takes a u64. A 64-bit build accepts anything. */
#include <linux/math64.h>

u32 rest(u32 total, u32 size)
{
	return do_div(total, size);
}
