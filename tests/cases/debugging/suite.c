#include <kunit/test.h>

static int double_of(int n)
{
	return 2 * n;
}

static void doubles(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, double_of(21), 42);
}

static struct kunit_case cases[] = { KUNIT_CASE(doubles), {} };
static struct kunit_suite suite = { .name = "debugged", .test_cases = cases };
kunit_test_suite(suite);
