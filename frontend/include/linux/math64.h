/* 64-bit division that needs no forbidden helper: on a 32-bit target the runtime does it. */
#pragma once
#include <linux/types.h>

#if BITS_PER_LONG == 64
static inline u64 div64_u64(u64 value, u64 by) { return value / by; }
static inline s64 div64_s64(s64 value, s64 by) { return value / by; }
#else
u64 div64_u64(u64 value, u64 by);
s64 div64_s64(s64 value, s64 by);
#endif

#define __kjit_with_remainder(name, divide, type, by_type, left_type) \
	static inline type name(type value, by_type by, left_type *left) \
	{ \
		type quotient = divide(value, by); \
		*left = value - quotient * by; \
		return quotient; \
	}
__kjit_with_remainder(div_u64_rem, div64_u64, u64, u32, u32)
__kjit_with_remainder(div_s64_rem, div64_s64, s64, s32, s32)
__kjit_with_remainder(div64_u64_rem, div64_u64, u64, u64, u64)

static inline u64 div_u64(u64 value, u32 by) { return div64_u64(value, by); }
static inline s64 div_s64(s64 value, s32 by) { return div64_s64(value, by); }
static inline u64 div64_ul(u64 value, unsigned long by) { return div64_u64(value, by); }
static inline s64 div64_long(s64 value, long by) { return div64_s64(value, by); }
static inline u32 iter_div_u64_rem(u64 value, u32 by, u64 *left)
{
	return div64_u64_rem(value, by, left);
}

/* Divides its first argument in place, and gives the remainder. */
#define do_div(place, by) ({ u32 __left; (place) = div_u64_rem(place, by, &__left); __left; })
#define sector_div do_div

static inline u64 mul_u32_u32(u32 one, u32 other) { return one * (u64)other; }
u64 mul_u64_u64_shr(u64 value, u64 times, unsigned int shift);
static inline u64 mul_u64_u32_shr(u64 value, u32 times, unsigned int shift)
{
	return mul_u64_u64_shr(value, times, shift);
}

/* What a quotient of more than 64 bits gives depends on the architecture. */
u64 mul_u64_u64_div_u64(u64 value, u64 times, u64 by);
#ifdef __x86_64__
/* The divide instruction faults, as it does for a divisor of zero. */
static inline u64 __kjit_scale_or_fault(u64 value, u64 times, u64 by)
{
	u64 high = (unsigned __int128)value * times >> 64;

	return mul_u64_u64_div_u64(value, times, high < by ? by : 0);
}
#define mul_u64_u64_div_u64(value, times, by) __kjit_scale_or_fault(value, times, by)
static inline u64 mul_u64_u32_div(u64 value, u32 times, u32 by)
{
	return mul_u64_u64_div_u64(value, times, by);
}
#else
/* `mul_u64_u64_div_u64` gives all ones, and this the low 64 bits. */
static inline u64 mul_u64_u32_div(u64 value, u32 times, u32 by)
{
	u32 rest;
	u64 wholes = div_u64_rem(value, by, &rest);

	return wholes * times + div_u64(mul_u32_u32(rest, times), by);
}
#endif

/* Where one of these is a macro, its sum has the types of the arguments, and may wrap at 32 bits.
 */
static inline u64 DIV_ROUND_DOWN_ULL(u64 value, u32 by) { return div_u64(value, by); }
static inline u64 DIV_ROUND_UP_ULL(u64 value, u64 by) { return div_u64(value + by - 1, by); }
#define DIV_ROUND_CLOSEST_ULL(value, by) \
	({ __auto_type __divisor = (by); div_u64((value) + __divisor / 2, __divisor); })
#define DIV_U64_ROUND_UP(value, by) \
	({ u32 __divisor = (by); div_u64((value) + __divisor - 1, __divisor); })
static inline u64 DIV_U64_ROUND_CLOSEST(u64 value, u32 by) { return div_u64(value + by / 2, by); }
static inline u64 DIV64_U64_ROUND_UP(u64 value, u64 by) { return div64_u64(value + by - 1, by); }
static inline u64 DIV64_U64_ROUND_CLOSEST(u64 value, u64 by)
{
	return div64_u64(value + by / 2, by);
}
static inline s64 DIV_S64_ROUND_CLOSEST(s64 value, s32 by)
{
	return div_s64(value + ((value > 0) == (by > 0) ? by / 2 : -(by / 2)), by);
}
static inline u64 roundup_u64(u64 value, u32 step) { return step * DIV_ROUND_UP_ULL(value, step); }
