/* A sum of absolute differences. */
#define ELEMENT u8
#include "../../tests/cases/vectors/harness.h"

static u64 step(u8 *out, const u8 *a, const u8 *b, int n)
{
	u32 sum = 0;

	for (int i = 0; i < n; i++)
		sum += a[i] < b[i] ? b[i] - a[i] : a[i] - b[i];
	return sum;
}
