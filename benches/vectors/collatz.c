/* Arms that both compute. */
#define ELEMENT s32
#include "../../tests/cases/vectors/harness.h"

static u64 step(s32 *out, const s32 *a, const s32 *b, int n)
{
	for (int i = 0; i < n; i++)
		out[i] = a[i] & 1 ? a[i] * 3u + 1 : a[i] / 2;
	return 0;
}
