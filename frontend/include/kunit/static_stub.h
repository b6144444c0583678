/* Replaces a function for the length of a case. */
#pragma once
#include <kunit/test-bug.h>

void __kunit_activate_static_stub(struct kunit *test, void *real, void *replacement);
void kunit_deactivate_static_stub(struct kunit *test, void *real);
void *__kjit_kunit_stub_for(struct kunit *test, void *real);

/* The first statement of the function `real`, with its parameters. */
#define KUNIT_STATIC_STUB_REDIRECT(real, ...) \
	do { \
		struct kunit *__test = kunit_get_current_test(); \
		__typeof__(real) *__stub = __test ? __kjit_kunit_stub_for(__test, real) : NULL; \
		if (__stub) \
			return __stub(__VA_ARGS__); \
	} while (0)

#define kunit_activate_static_stub(test, real, replacement) \
	({ static_assert(__builtin_types_compatible_p(__typeof__(*(real)), \
						      __typeof__(*(replacement))), \
			 "a stub must have the type of the function that it replaces"); \
	   __kunit_activate_static_stub(test, real, replacement); })
