/* siglongjmp unblocks the signal again, so that the second one arrives. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf out;
static void handler(int number) { siglongjmp(out, number); }

int main(void)
{
	static int caught;

	signal(SIGUSR1, handler);
	if (sigsetjmp(out, 1))
		caught++;
	if (caught < 2)
		raise(SIGUSR1);
	printf("caught %d\n", caught);
}
