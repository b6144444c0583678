/* Words to bytes. */
#define ELEMENT u32
#include "../../tests/cases/vectors/harness.h"

static u64 step(u32 *out, const u32 *a, const u32 *b, int n)
{
	for (int i = 0; i < n; i++)
		((u8 *)out)[i] = a[i] >> 8;
	return 0;
}
