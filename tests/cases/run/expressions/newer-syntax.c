// What gcc takes from C23 under any -std.
// run: attributes(1) == 53
// run: enums() == 1
// run: separators() == 1000255
// run: unnamed(1, 2) == 9
#include <stdarg.h>
#include <stdckdint.h>

struct [[gnu::packed]] tight { char c; [[deprecated("old")]] int i; };
struct [[packed, other::thing(1 + )]] loose { char c; short s; };
[[nodiscard]] [[__gnu__::__noinline__]] static int id([[maybe_unused]] int x [[maybe_unused]]) { return x; }

int attributes(int n)
{
	[[maybe_unused]] int list[2] = { 0, 1 };
	switch (list[list[n]]) {
	case 1:
		n += 2;
		[[fallthrough]];
	default:
		return sizeof(struct tight) * 10 + id(n) + sizeof(struct loose) - 4;
	}
}

typedef unsigned char u8;
enum small : u8 { LOW, HIGH = 255 };
enum later : long long;
int enums(void)
{
	enum : short { MINUS = -1 } local = MINUS;
	struct { enum small : 8; enum small field : 8; } s = { HIGH };
	return sizeof(enum small) == 1 && sizeof HIGH == 1 && sizeof(enum later) == 8 && local < 0 && s.field == 255;
}

int separators(void) { return 1'000'000 + 0xf'f; }

static int first(...) { va_list list; va_start(list); return va_arg(list, int); }
int unnamed(int, int two) { char sum; return first(two + 6) + ckd_add(&sum, 200, 200); }
