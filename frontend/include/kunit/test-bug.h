/* How code under test reaches the case that is running. */
#pragma once
#include <kunit/test.h>

/* The runner keeps the case in the task, as a tree's KUnit does. */
struct task_struct { struct kunit *kunit_test; };
u64 __kjit_current(void);
void __kjit_kunit_fail_current(const char *file, int line, const char *format, ...);

static inline struct kunit *kunit_get_current_test(void)
{
	return ((struct task_struct *)(uintptr_t)__kjit_current())->kunit_test;
}

#define kunit_fail_current_test(...) \
	(kunit_get_current_test() ? __kjit_kunit_fail_current(__FILE__, __LINE__, __VA_ARGS__) \
				  : (void)0)
