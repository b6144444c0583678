/* Assertions. Under kjit a warning ends the call, as a bug does. */
#pragma once
#include <linux/printk.h>

u64 __kjit_bug(u64 is_warning);
__noreturn void panic(const char *format, ...);

#define BUG() (__kjit_bug(0), unreachable())
#define BUG_ON(condition) ((condition) ? BUG() : (void)0)
#define WARN_ON(condition) ({ bool __warns = (condition); if (__warns) __kjit_bug(1); __warns; })
#define WARN(condition, ...) WARN_ON((condition) && (printk(KERN_WARNING __VA_ARGS__), true))
#define WARN_ON_ONCE WARN_ON
#define WARN_ONCE WARN

#define BUILD_BUG_ON(condition) ({ _Static_assert(!(condition), "BUILD_BUG_ON(" #condition ")"); })
#define BUILD_BUG_ON_ZERO(condition) (0 * (int)sizeof(char[(condition) ? -1 : 1]))
#ifndef static_assert
#define static_assert _Static_assert
#endif
