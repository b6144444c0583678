/* A program has the C library, and the kernel code beside it has not. */
#include <stdio.h>

int getpid(void), stop(void);

int main(int argc, char **argv)
{
	printf("library %d\n", getpid() > 0);
	fflush(stdout);
	return argc > 1 ? stop() : 0;
}
