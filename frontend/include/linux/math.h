/*
 * Rounding. As in Linux, most of these divide with a plain `/`, whatever the width, and compute in
 * the types of their arguments: a sum that overflows there overflows here.
 */
#pragma once
#include <linux/math64.h>

#define DIV_ROUND_UP(value, by) (((value) + (by) - 1) / (by))
#if BITS_PER_LONG == 64
#define DIV_ROUND_UP_SECTOR_T DIV_ROUND_UP
#else
#define DIV_ROUND_UP_SECTOR_T DIV_ROUND_UP_ULL
#endif

/* Half goes away from zero, but upwards if either argument is unsigned, even a narrow one. */
#define __kjit_is_unsigned(value) ((__typeof__(value))-1 > 0)
#define DIV_ROUND_CLOSEST(value, by) \
	({ __auto_type __value = (value); __auto_type __by = (by); \
	   __kjit_is_unsigned(__value) || __kjit_is_unsigned(__by) || (__value > 0) == (__by > 0) \
		? (__value + __by / 2) / __by : (__value - __by / 2) / __by; })

#define roundup(value, step) \
	({ __auto_type __step = (step); ((value) + (__step - 1)) / __step * __step; })
#define rounddown(value, step) ({ __auto_type __whole = (value); __whole - __whole % (step); })

/* The quotient and the remainder are cut to the type of `value`. */
#define mult_frac(value, over, under) \
	({ __auto_type __of = (value); __auto_type __over = (over); __auto_type __under = (under); \
	   __typeof__(__of) __wholes = __of / __under, __rest = __of % __under; \
	   __wholes * __over + __rest * __over / __under; })

/* The step is a power of two, and is cut to the type of `value`. */
#define __kjit_below(value, step) ((__typeof__(value))((step) - 1))
#define round_down(value, step) ((value) & ~__kjit_below(value, step))
#define round_up(value, step) (1 + (__kjit_below(value, step) | ((value) - 1)))
#define __kjit_slack(value, step) ((__typeof__(value))(step) - 1)
#define ALIGN(value, step) (((value) + __kjit_slack(value, step)) & ~__kjit_slack(value, step))
#define ALIGN_DOWN(value, step) ALIGN((value) - ((step) - 1), step)
#define IS_ALIGNED(value, step) (!((value) & __kjit_slack(value, step)))
#define PTR_ALIGN(pointer, step) ((__typeof__(pointer))ALIGN((unsigned long)(pointer), step))

/* An unsigned value is read as signed, so `abs(a - b)` is a distance whichever is greater. */
#define __kjit_as_signed(value) _Generic((value), \
	char: (signed char)0, unsigned char: (signed char)0, unsigned short: (short)0, \
	unsigned int: 0, unsigned long: 0L, unsigned long long: 0LL, default: (value))
#define abs(value) \
	({ __auto_type __given = (value); __typeof__(__kjit_as_signed(__given)) __read = __given; \
	   __read < 0 ? -__read : __read; })
#define abs_diff(one, other) \
	({ __auto_type __from = (one); __auto_type __to = (other); \
	   __from > __to ? __from - __to : __to - __from; })

unsigned long int_sqrt(unsigned long value);
u64 int_pow(u64 base, unsigned int exponent);
unsigned long gcd(unsigned long one, unsigned long other);
unsigned long lcm(unsigned long one, unsigned long other);
