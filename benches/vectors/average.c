/* A mean that rounds up. */
#define ELEMENT u8
#include "../../tests/cases/vectors/harness.h"

static u64 step(u8 *out, const u8 *a, const u8 *b, int n)
{
	for (int i = 0; i < n; i++)
		out[i] = (a[i] + b[i] + 1) >> 1;
	return 0;
}
