/* Every array from its end. */
#define ELEMENT u16
#include "../../tests/cases/vectors/harness.h"

static u64 step(u16 *out, const u16 *a, const u16 *b, int n)
{
	while (n--)
		out[n] = a[n] + b[n];
	return 0;
}
