/* An array parameter is a pointer. */
#include <linux/kernel.h>

int count(int table[8])
{
	return ARRAY_SIZE(table);
}
