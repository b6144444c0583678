/* Kernel code that calls a function which only the C library has. */
#include <linux/kernel.h>

int getppid(void);

int stop(void)
{
	return getppid();
}
