typedef unsigned int u32;
typedef unsigned long long u64;

#define SAME(got, wanted) do { if ((got) != (wanted)) return __LINE__; } while (0)

static int differs(u32 a, u32 b, u32 c);

/* Often a boundary, and otherwise of any width. */
static u32 next(u64 *seed)
{
	static const u32 edges[] = { 0, 1, 0x7fffffff, 0x80000000, 0xffffffff, 0xffff, 0x8000ffff, 0xffff0000 };

	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return *seed >> 62 ? (u32)(*seed >> 20) >> (*seed >> 57 & 31) : edges[*seed >> 57 & 7];
}

int first_difference(int rounds)
{
	u64 seed = 1;
	int line = 0;

	while (rounds-- && !line) {
		u32 a = next(&seed), b = next(&seed);

		line = differs(a, b, next(&seed));
	}
	return line;
}
