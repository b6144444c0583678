/* This compiles with the built-in header too, but is a program all the same. */
#include <linux/types.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	printf("%d %d\n", (__s32)getpid() > 0, (char)200);
	return 0;
}
