/* Only the built-in header has `u8` and `likely`, which make this kernel code. */
#include <linux/types.h>
#include <stdio.h>

int main(void)
{
	printf("is %d\n", (char)NEEDED);
	return 0;
}
