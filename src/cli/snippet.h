/* What stands before the statements of `kjit run -e`. */
#ifdef KJIT_BUILT_IN_HEADERS
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/slab.h>
#endif

int printf(const char *format, ...);

static inline void kjit_signed(long long value) { printf("%lld\n", value); }
static inline void kjit_unsigned(unsigned long long value) { printf("%llu\n", value); }
static inline void kjit_floating(double value) { printf("%.15g\n", value); }
static inline void kjit_string(const char *value) { printf("%s\n", value); }
static inline void kjit_pointer(const volatile void *value) { printf("%p\n", value); }

#ifdef __SIZEOF_INT128__
static inline void kjit_digits(unsigned __int128 value)
{
	if (value >= 10)
		kjit_digits(value / 10);
	printf("%d", (int)(value % 10));
}
static inline void kjit_wide_unsigned(unsigned __int128 value) { kjit_digits(value), printf("\n"); }
static inline void kjit_wide(__int128 value) { printf(value < 0 ? "-" : ""), kjit_wide_unsigned(value < 0 ? -value : value); }
#define KJIT_WIDE __int128: kjit_wide, unsigned __int128: kjit_wide_unsigned,
#else
#define KJIT_WIDE
#endif

/* The conditional promotes a narrow integer. */
#define kjit_show(value) _Generic(1 ? (value) : (value), KJIT_WIDE \
	int: kjit_signed, long: kjit_signed, long long: kjit_signed, \
	unsigned: kjit_unsigned, unsigned long: kjit_unsigned, unsigned long long: kjit_unsigned, \
	float: kjit_floating, double: kjit_floating, long double: kjit_floating, \
	char *: kjit_string, const char *: kjit_string, default: kjit_pointer)(value)
