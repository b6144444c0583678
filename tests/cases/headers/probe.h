/*
 * Prints one line for each expression and choice of types: the type of its result, and a digest of
 * its values at the edges. With -DVERBOSE it prints each value too.
 */
#include <linux/kernel.h>
#include <linux/printk.h>
#include <linux/types.h>

static const long long edges[] = {
	0, 1, 2, 7, 128, 255, 32768, -1, -2, -7, 0x7fffffff, 0x80000000, 0x100000003,
	0x7fffffffffffffff, -0x7fffffffffffffff - 1,
};
#define EDGES (int)(sizeof(edges) / sizeof(edges[0]))

static long long chosen[3];
static int places[3], result_bits;
static unsigned long long digest;

/* Moves to the next choice of `count` edges. After the last it reports, and starts afresh. */
static __attribute__((noinline)) int advance(int count, const char *text)
{
	static int started;
	int at = 0;

	if (started) {
		while (at < count && ++places[at] == EDGES)
			places[at++] = 0;
	}
	started = at < count;
	for (at = 0; at < count; at++)
		chosen[at] = edges[places[at]];
	if (!started) {
		printk("%s: %d bits, %llx\n", text, result_bits, digest);
		digest = result_bits = 0;
	}
	return started;
}

/* `bits` is negative for a signed type. */
static __attribute__((noinline)) void record(unsigned long long value, int bits)
{
#ifdef VERBOSE
	printk("  %lld %lld %lld: %lld\n", chosen[0], chosen[1], chosen[2], value);
#endif
	digest = (digest << 7 | digest >> 57) * 3 + value + 1;
	result_bits = bits;
}

#define SIGNED_BITS(type) ((type)-1 < 0 ? -8 : 8) * (int)sizeof(type)
#define PROBE(count, text, declarations, defined, expression) \
	while (advance(count, text)) { \
		declarations; \
		if (defined) { \
			__auto_type result = +(expression); \
			record(result, SIGNED_BITS(__typeof__(result))); \
		} \
	}

/* The operands are `a`, `b` and `c`. The expression is tried where `defined` holds. */
#define ONE(A, defined, expression) \
	PROBE(1, #expression " of " #A, A a = chosen[0], defined, expression)
#define TWO(A, B, defined, expression) \
	PROBE(2, #expression " of " #A ", " #B, A a = chosen[0]; B b = chosen[1], \
	      defined, expression)
#define THREE(A, B, C, defined, expression) \
	PROBE(3, #expression " of " #A ", " #B ", " #C, \
	      A a = chosen[0]; B b = chosen[1]; C c = chosen[2], defined, expression)

/*
 * A function for each use, named after its line. `text` is made here, before the macros in the
 * expression are expanded.
 */
#define JOIN(left, right) left##right
#define NAMED(line) JOIN(probe_, line)
#define PROBES(text, body) \
	static void __attribute__((constructor)) NAMED(__LINE__)(void) \
	{ printk("%s\n", text); body }
#define ANY_ONE(A, defined, expression) PROBE(1, " " #A, A a = chosen[0], defined, expression)
#define ANY_TWO(A, B, defined, expression) \
	PROBE(2, " " #A " " #B, A a = chosen[0]; B b = chosen[1], defined, expression)

#define EACH_TYPE(defined, e) \
	PROBES(#e, ANY_ONE(char, defined, e) ANY_ONE(s8, defined, e) ANY_ONE(u8, defined, e) \
		   ANY_ONE(s16, defined, e) ANY_ONE(u16, defined, e) ANY_ONE(s32, defined, e) \
		   ANY_ONE(u32, defined, e) ANY_ONE(long, defined, e) ANY_ONE(ulong, defined, e) \
		   ANY_ONE(s64, defined, e) ANY_ONE(u64, defined, e))
#define WITH_EACH(A, defined, e) \
	ANY_TWO(A, u8, defined, e) ANY_TWO(A, s32, defined, e) ANY_TWO(A, u32, defined, e) \
	ANY_TWO(A, s64, defined, e) ANY_TWO(A, u64, defined, e)
#define EACH_PAIR(defined, e) \
	PROBES(#e, WITH_EACH(u8, defined, e) WITH_EACH(s32, defined, e) WITH_EACH(u32, defined, e) \
		   WITH_EACH(s64, defined, e) WITH_EACH(u64, defined, e))
/* The kernel refuses to compare a signed value with an unsigned one. */
#define EACH_ORDERED_PAIR(e) \
	PROBES(#e, ANY_TWO(u8, u8, 1, e) ANY_TWO(u8, s32, 1, e) ANY_TWO(s32, s64, 1, e) \
		   ANY_TWO(s64, s16, 1, e) ANY_TWO(u32, u64, 1, e) ANY_TWO(u64, u16, 1, e))

/* One value, which must be a constant that an initialiser can take. */
#define CONSTANT(e) \
	{ \
		static const long long value = (e); \
		printk("%s: %d bits, %lld\n", #e, SIGNED_BITS(__typeof__(+(e))), value); \
	}
#define VALUE(e) printk("%s: %lld\n", #e, (long long)(e));
#define TEXT(e) printk("%s: [%s]\n", #e, e);
#define TYPE(type) printk("%s: %d bits\n", #type, SIGNED_BITS(type));
