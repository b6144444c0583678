/* Links on a 64-bit kernel and not on a 32-bit one: kjit check examples/rate.c */
#include <linux/types.h>

u32 bytes_a_second(u64 bytes, u32 seconds)
{
	return bytes / seconds;
}
