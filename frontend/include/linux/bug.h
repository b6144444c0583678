/* Assertions at run time. Under kjit a warning ends the call, as a bug does. */
#pragma once
#include <linux/build_bug.h>
#include <linux/printk.h>

u64 __kjit_bug(u64 is_warning);
__noreturn void panic(const char *format, ...);

#define BUG() (__kjit_bug(0), unreachable())
#define BUG_ON(condition) ((condition) ? BUG() : (void)0)
#define WARN_ON(condition) ({ bool __warns = (condition); if (__warns) __kjit_bug(1); __warns; })
#define WARN(condition, ...) WARN_ON((condition) && (printk(KERN_WARNING __VA_ARGS__), true))
#define WARN_ON_ONCE WARN_ON
#define WARN_ONCE WARN
