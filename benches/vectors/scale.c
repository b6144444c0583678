/* A product that is wider than its result. */
#define ELEMENT short
#include "../../tests/cases/vectors/harness.h"

static u64 step(short *out, const short *a, const short *b, int n)
{
	for (int i = 0; i < n; i++)
		out[i] = a[i] * 181 >> 8;
	return 0;
}
