/* A sum that stops at the top. */
#define ELEMENT u8
#include "../../tests/cases/vectors/harness.h"

static u64 step(u8 *out, const u8 *a, const u8 *b, int n)
{
	for (int i = 0; i < n; i++)
		out[i] = min(a[i] + b[i], 255);
	return 0;
}
