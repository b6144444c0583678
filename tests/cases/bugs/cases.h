/*
 * Several KUnit cases in one file. Each has one line marked BUG, with words from its report, and is
 * clean if FIXED is defined.
 */
#include <kunit/test.h>
#include <linux/slab.h>
#include <linux/string.h>

#ifdef FIXED
#define PICK(wrong, right) (right)
#else
#define PICK(wrong, right) (wrong)
#endif

/* A value that no compiler can know. */
static inline int opaque(int value)
{
	volatile int copy = value;

	return copy;
}

static volatile long sink;

#define CASE(name) static void name(struct kunit *test)
#define SUITE(...) \
	static struct kunit_case cases[] = { __VA_ARGS__, {} }; \
	static struct kunit_suite suite = { .name = "bugs", .test_cases = cases }; \
	kunit_test_suite(suite)
