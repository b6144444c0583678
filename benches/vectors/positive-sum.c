/* A conditional sum that widens. */
#define ELEMENT s32
#include "../../tests/cases/vectors/harness.h"

static u64 step(s32 *out, const s32 *a, const s32 *b, int n)
{
	u64 sum = 0;

	for (int i = 0; i < n; i++)
		sum += a[i] > 0 ? a[i] : 0;
	return sum;
}
