/* Assertions that the compiler decides. */
#pragma once
#include <linux/compiler.h>

/*
 * A call that the optimiser must remove, so the condition may become constant only after inlining,
 * and may be true in code that is dead. Without the optimiser nothing is asserted.
 */
#ifdef __OPTIMIZE__
#define __kjit_unreachable_when(condition, message, name) \
	({ __noreturn void name(void) __attribute__((__error__(message))); if (condition) name(); })
#else
#define __kjit_unreachable_when(condition, message, name) ((void)0)
#endif
#define BUILD_BUG_ON_MSG(condition, message) \
	__kjit_unreachable_when(condition, message, __PASTE(__compiletime_assert_, __COUNTER__))
#define BUILD_BUG_ON(condition) BUILD_BUG_ON_MSG(condition, "BUILD_BUG_ON failed: " #condition)
#define BUILD_BUG_ON_NOT_POWER_OF_2(value) BUILD_BUG_ON(!(value) || ((value) & ((value) - 1)))
#define BUILD_BUG() BUILD_BUG_ON_MSG(1, "BUILD_BUG failed")

/* These two need a constant expression. */
#define BUILD_BUG_ON_ZERO(condition) \
	(0 * (int)sizeof(struct { int condition_must_be_false : (condition) ? -1 : 1; }))
#undef static_assert
#define __kjit_static_assert(condition, message, ...) _Static_assert(condition, message)
#define static_assert(condition, ...) __kjit_static_assert(condition, ##__VA_ARGS__, #condition)
