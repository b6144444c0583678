/* What stands before the statements of `kjit run -e`. */
#ifdef KJIT_STANDARD_HEADERS
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#endif
#ifdef KJIT_KERNEL_HEADERS
#include <linux/list.h>
#include <linux/slab.h>
#endif

int printf(const char *format, ...);

/* The command supplies this. `size` is that of an array, or else zero. */
void kjit_show_object(const volatile void *value, unsigned long size);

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
static inline void kjit_wide(__int128 value)
{
	printf(value < 0 ? "-" : "");
	kjit_wide_unsigned(value < 0 ? -value : value);
}
#define KJIT_WIDE __int128: kjit_wide, unsigned __int128: kjit_wide_unsigned,
#else
#define KJIT_WIDE
#endif

/* The conditional promotes a narrow integer. */
#define kjit_show_scalar(value) _Generic(1 ? (value) : (value), KJIT_WIDE \
	int: kjit_signed, long: kjit_signed, long long: kjit_signed, \
	unsigned: kjit_unsigned, unsigned long: kjit_unsigned, unsigned long long: kjit_unsigned, \
	float: kjit_floating, double: kjit_floating, long double: kjit_floating, \
	char *: kjit_string, const char *: kjit_string, default: kjit_pointer)(value)

/* The classes are 5 for a pointer or an array, and 12 and 13 for a struct and a union. */
#define kjit_if_pointer(e) __builtin_choose_expr(__builtin_classify_type(e) == 5, e, (void *)0)
#define kjit_is_record(e) (__builtin_classify_type(e) / 2 == 6)

/* An array looks like a pointer, but its type is neither a pointer's nor what that points at. */
#define kjit_is(one, other) __builtin_types_compatible_p(__typeof__(one), __typeof__(other))
#define kjit_size_if_array(p) (kjit_is(p, ((void)0, p)) || kjit_is(p, *p) ? 0 : sizeof(p))

/* The command learns the type of the value from the declaration of `kjit_type`. */
#define kjit_show(...) \
	{ \
		__auto_type kjit_value = ({ __VA_ARGS__; }); \
		extern __typeof__(kjit_value) *kjit_type; \
		unsigned long kjit_size = kjit_size_if_array(kjit_if_pointer((__VA_ARGS__))); \
		__auto_type kjit_scalar = \
			__builtin_choose_expr(kjit_is_record(kjit_value), 0, kjit_value); \
		if (kjit_is_record(kjit_value) || kjit_size) \
			kjit_show_object(&kjit_value, kjit_size); \
		else \
			kjit_show_scalar(kjit_scalar); \
	}
