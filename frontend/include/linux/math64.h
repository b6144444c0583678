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
u64 mul_u64_u64_div_u64(u64 value, u64 times, u64 by);
u64 mul_u64_u64_shr(u64 value, u64 times, unsigned int shift);

#define __kjit_with_remainder(divide, value, by, left) \
	({ __auto_type __quotient = divide(value, by); *(left) = (value) - __quotient * (by); __quotient; })

static inline u64 div_u64(u64 value, u32 by) { return div64_u64(value, by); }
static inline s64 div_s64(s64 value, s32 by) { return div64_s64(value, by); }
static inline u64 div64_ul(u64 value, unsigned long by) { return div64_u64(value, by); }
static inline s64 div64_long(s64 value, long by) { return div64_s64(value, by); }
static inline u64 div_u64_rem(u64 value, u32 by, u32 *left) { return __kjit_with_remainder(div_u64, value, by, left); }
static inline s64 div_s64_rem(s64 value, s32 by, s32 *left) { return __kjit_with_remainder(div_s64, value, by, left); }
static inline u64 div64_u64_rem(u64 value, u64 by, u64 *left) { return __kjit_with_remainder(div64_u64, value, by, left); }
static inline u32 iter_div_u64_rem(u64 value, u32 by, u64 *left) { return div64_u64_rem(value, by, left); }
static inline u64 mul_u32_u32(u32 one, u32 other) { return one * (u64)other; }
static inline u64 mul_u64_u32_div(u64 value, u32 times, u32 by) { return mul_u64_u64_div_u64(value, times, by); }
static inline u64 mul_u64_u32_shr(u64 value, u32 times, unsigned int shift) { return mul_u64_u64_shr(value, times, shift); }

/* Divides its first argument in place, and gives the remainder. */
#define do_div(place, by) ({ u32 __left; (place) = div_u64_rem(place, by, &__left); __left; })

static inline u64 DIV64_U64_ROUND_UP(u64 value, u64 by) { return div64_u64(value + by - 1, by); }
static inline u64 DIV64_U64_ROUND_CLOSEST(u64 value, u64 by) { return div64_u64(value + by / 2, by); }
static inline u64 DIV_ROUND_UP_ULL(u64 value, u32 by) { return DIV64_U64_ROUND_UP(value, by); }
static inline u64 DIV_ROUND_DOWN_ULL(u64 value, u32 by) { return div_u64(value, by); }
static inline u64 DIV_ROUND_CLOSEST_ULL(u64 value, u32 by) { return DIV64_U64_ROUND_CLOSEST(value, by); }
static inline u64 roundup_u64(u64 value, u32 step) { return step * DIV_ROUND_UP_ULL(value, step); }
static inline s64 DIV_S64_ROUND_CLOSEST(s64 value, s32 by)
{
	return div_s64(value + ((value > 0) == (by > 0) ? by / 2 : -(by / 2)), by);
}
#define DIV_U64_ROUND_UP DIV_ROUND_UP_ULL
#define DIV_U64_ROUND_CLOSEST DIV_ROUND_CLOSEST_ULL
