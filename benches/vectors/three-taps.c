/* Neighbours of one array. */
#define ELEMENT u32
#include "../../tests/cases/vectors/harness.h"

static u64 step(u32 *out, const u32 *a, const u32 *b, int n)
{
	for (int i = 1; i < n - 1; i++)
		out[i] = a[i - 1] + 2 * a[i] + a[i + 1];
	return 0;
}
