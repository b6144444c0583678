/* Minimum, maximum and clamping. Each argument is evaluated once. */
#pragma once
#include <linux/types.h>

#define __kjit_pick_named(test, one, other, first, second) \
	({ __auto_type first = (one); __auto_type second = (other); \
	   first test second ? first : second; })
#define __kjit_pick(test, one, other) \
	__kjit_pick_named(test, one, other, __UNIQUE_ID(first), __UNIQUE_ID(second))

#define min(one, other) __kjit_pick(<, one, other)
#define max(one, other) __kjit_pick(>, one, other)
#define min3(one, two, three) min(one, min(two, three))
#define max3(one, two, three) max(one, max(two, three))
#define min_t(type, one, other) min((type)(one), (type)(other))
#define max_t(type, one, other) max((type)(one), (type)(other))
#define min_not_zero(one, other) \
	({ __auto_type __one = (one); __auto_type __other = (other); \
	   __one && __other ? min(__one, __other) : __one ? __one : __other; })

/* If the limits are the wrong way round, a value below both still gives `lowest`. */
#define __kjit_clamp(value, lowest, highest, it, top) \
	({ __auto_type it = (value); __auto_type top = (highest); \
	   __auto_type __raised = max(it, lowest); it < top ? __raised : top; })
#define clamp(value, lowest, highest) \
	__kjit_clamp(value, lowest, highest, __UNIQUE_ID(it), __UNIQUE_ID(top))
#define clamp_t(type, value, lowest, highest) clamp((type)(value), (type)(lowest), (type)(highest))
#define clamp_val(value, lowest, highest) clamp_t(__typeof__(value), value, lowest, highest)

#define swap(one, other) \
	({ \
		__auto_type __held = (other); \
		(other) = (one); \
		(void)((one) = __held); \
	})
