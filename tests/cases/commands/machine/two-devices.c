/*
 * With the built-in header, unregistering a device releases its own managed resources and no
 * other's. In Linux the first device's driver binds both, and takes the second's with it.
 */
#include <kunit/device.h>
#include <kunit/test.h>
#if __has_include(<linux/device.h>)
#include <linux/device.h>
#endif

static int released[2];

static void count(void *counter)
{
	++*(int *)counter;
}

static void holds(struct kunit *test)
{
	struct device *first = kunit_device_register(test, "first"), *second = kunit_device_register(test, "second");

	KUNIT_ASSERT_EQ(test, devm_add_action(first, count, &released[0]), 0);
	KUNIT_ASSERT_EQ(test, devm_add_action(second, count, &released[1]), 0);
	kunit_device_unregister(test, first);
	KUNIT_EXPECT_EQ(test, released[0], 1);
	KUNIT_EXPECT_EQ(test, released[1], 0);
}

static struct kunit_case cases[] = { KUNIT_CASE(holds), {} };
static struct kunit_suite suite = { .name = "runtime", .test_cases = cases };
kunit_test_suite(suite);
