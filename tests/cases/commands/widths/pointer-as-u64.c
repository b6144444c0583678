/* The cast needs a `uintptr_t` in between. */
#include <linux/types.h>

void *pointer(u64 cookie)
{
	return (void *)cookie;
}
