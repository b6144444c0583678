/* Minimum, maximum and clamping. Each argument is evaluated once. */
#pragma once
#include <linux/types.h>

#define __kjit_pick_named(test, one, other, first, second) \
	({ __auto_type first = (one); __auto_type second = (other); first test second ? first : second; })
#define __kjit_pick(test, one, other) __kjit_pick_named(test, one, other, __UNIQUE_ID(first), __UNIQUE_ID(second))

#define min(one, other) __kjit_pick(<, one, other)
#define max(one, other) __kjit_pick(>, one, other)
#define min3(one, two, three) min(one, min(two, three))
#define max3(one, two, three) max(one, max(two, three))
#define min_t(type, one, other) ((type)min((type)(one), (type)(other)))
#define max_t(type, one, other) ((type)max((type)(one), (type)(other)))
#define clamp(value, lowest, highest) min(highest, max(value, lowest))
#define clamp_t(type, value, lowest, highest) min_t(type, highest, max_t(type, value, lowest))
#define clamp_val(value, lowest, highest) clamp_t(__typeof__(value), value, lowest, highest)
#define min_not_zero(one, other) \
	({ __auto_type __one = (one); __auto_type __other = (other); __one && __other ? min(__one, __other) : __one | __other; })
#define swap(one, other) ({ __auto_type __held = (other); (other) = (one); (void)((one) = __held); })
