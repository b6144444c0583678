/* A case that never ends must not keep the next from running. */
#include <kunit/test.h>

static void spins(struct kunit *test) { for (;;); }
static void follows(struct kunit *test) { KUNIT_EXPECT_EQ(test, 1, 1); }

static struct kunit_case cases[] = { KUNIT_CASE(spins), KUNIT_CASE(follows), {} };
static struct kunit_suite suite = { .name = "endless", .test_cases = cases };
kunit_test_suite(suite);
