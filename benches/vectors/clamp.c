/* Two branches that become a minimum and a maximum. */
#define ELEMENT s32
#include "../../tests/cases/vectors/harness.h"

static u64 step(s32 *out, const s32 *a, const s32 *b, int n)
{
	for (int i = 0; i < n; i++)
		out[i] = a[i] < -1000 ? -1000 : a[i] > 1000 ? 1000 : a[i];
	return 0;
}
