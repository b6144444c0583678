/* One finding of each rule and level, which `baseline.json` accepts. */
#include <linux/kernel.h>
#include <linux/types.h>

u64 mean(u64 total, u32 count) { return total / count; }
s64 rest(s64 total, s64 step) { return total % step; }
u64 sevenths(u64 value) { return value / 7; }
u64 both(u64 total, u64 step, u64 *rest) { *rest = total % step; return total / step; }
u64 rounded(u64 total, u32 step) { return DIV_ROUND_UP(total, step); }
int scaled(int value) { return value * 1.5; }
int ones(u32 word) { return __builtin_popcount(word); }

u64 skip(u64 at, u32 end)
{
	while (at < end)
		at += 1000;
	return at;
}
