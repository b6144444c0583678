/* The C library's frames can be abandoned, and those of kjit's runtime cannot. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf out;
static int compare(const void *a, const void *b) { longjmp(out, 1); }

int main(void)
{
	int list[] = { 2, 1 };

	if (!setjmp(out))
		qsort(list, 2, sizeof *list, compare);
	puts("left");
}
