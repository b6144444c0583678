/* Rounding. As in Linux, most of these divide with a plain `/`, whatever the width. */
#pragma once
#include <linux/math64.h>

#define DIV_ROUND_UP(value, by) (((value) + ((by) - 1)) / (by))
#define DIV_ROUND_CLOSEST(value, by) \
	({ __auto_type __value = (value); __auto_type __by = (by); \
	   __typeof__(__value / __by) __half = __by / 2; \
	   ((__value > 0) != (__by > 0) && (__typeof__(__half))-1 < 0 ? __value - __half : __value + __half) / __by; })
#define roundup(value, step) ({ __auto_type __step = (step); DIV_ROUND_UP(value, __step) * __step; })
#define rounddown(value, step) ({ __auto_type __whole = (value); __whole - __whole % (step); })
#define mult_frac(value, over, under) \
	({ __auto_type __of = (value); __auto_type __over = (over); __auto_type __under = (under); \
	   __of / __under * __over + __of % __under * __over / __under; })

/* The step is a power of two. */
#define round_down(value, step) ((value) & -(__typeof__((value) + 0))(step))
#define round_up(value, step) round_down((value) + (__typeof__((value) + 0))((step) - 1), step)
#define ALIGN(value, step) round_up(value, step)
#define ALIGN_DOWN(value, step) round_down(value, step)
#define IS_ALIGNED(value, step) (!((value) & ((step) - 1)))

#define abs(value) ({ __auto_type __signed_value = (value); __signed_value < 0 ? -__signed_value : __signed_value; })

unsigned long int_sqrt(unsigned long value);
u64 int_pow(u64 base, unsigned int exponent);
unsigned long gcd(unsigned long one, unsigned long other);
unsigned long lcm(unsigned long one, unsigned long other);
