/* Assertions that the compiler decides. */
#pragma once
#include <linux/compiler.h>

/*
 * A call that the optimiser must remove, so the condition may become constant only after inlining,
 * and may be true in code that is dead. kjit knows `__kjit_false_assertion` by the start of its
 * name: it is called where the condition is true as written.
 */
#define __kjit_assertion(condition, message, number) \
	do { \
		__noreturn void __PASTE(__compiletime_assert_, number)(void) \
			__attribute__((__error__(message))); \
		__noreturn void __PASTE(__kjit_false_assertion_, number)(void) \
			__attribute__((__error__(message))); \
		if (condition) \
			__builtin_choose_expr(__builtin_constant_p(condition), \
					      __PASTE(__kjit_false_assertion_, number), \
					      __PASTE(__compiletime_assert_, number))(); \
	} while (0)
#define BUILD_BUG_ON_MSG(condition, message) __kjit_assertion(condition, message, __COUNTER__)
#define BUILD_BUG_ON(condition) BUILD_BUG_ON_MSG(condition, "BUILD_BUG_ON failed: " #condition)
#define BUILD_BUG_ON_NOT_POWER_OF_2(value) BUILD_BUG_ON(!(value) || ((value) & ((value) - 1)))

/* It stands where the optimiser must show that no path leads, so it is never plainly false. */
#define __kjit_unreachable_when(condition, message, name) \
	({ __noreturn void name(void) __attribute__((__error__(message))); if (condition) name(); })
#define __kjit_build_bug(condition, message) \
	__kjit_unreachable_when(condition, message, __PASTE(__compiletime_assert_, __COUNTER__))
#define BUILD_BUG() __kjit_build_bug(1, "BUILD_BUG failed")

/* These two need a constant expression. */
#define BUILD_BUG_ON_ZERO(condition) \
	(0 * (int)sizeof(struct { int condition_must_be_false : (condition) ? -1 : 1; }))
#undef static_assert
#define __kjit_static_assert(condition, message, ...) _Static_assert(condition, message)
#define static_assert(condition, ...) __kjit_static_assert(condition, ##__VA_ARGS__, #condition)
