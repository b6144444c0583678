/* Code under test reaches the running case, and a device's resources end with it. */
#include <kunit/device.h>
#include <kunit/static_stub.h>
#include <kunit/test-bug.h>

static int released;

static void release(void *step)
{
	KUNIT_STATIC_STUB_REDIRECT(release, step);
	released += *(int *)step;
}

static void ignore(void *step)
{
}

static void device(struct kunit *test)
{
	struct device *device = kunit_device_register(test, "uart");
	int *step = devm_kzalloc(device, sizeof(*step), GFP_KERNEL);

	*step = 3;
	KUNIT_EXPECT_PTR_EQ(test, kunit_get_current_test(), test);
	KUNIT_EXPECT_STREQ(test, dev_name(device), "uart");
	devm_add_action(device, release, step);
	kunit_device_unregister(test, device);
	KUNIT_EXPECT_EQ(test, released, 3);
	kunit_activate_static_stub(test, release, ignore);
}

static void complains(struct kunit *test)
{
	release(&(int){ 4 });
	kunit_fail_current_test("released %d", released);
}

static struct kunit_case cases[] = { KUNIT_CASE(device), KUNIT_CASE(complains), {} };
static struct kunit_suite suite = { .name = "current", .test_cases = cases };
kunit_test_suite(suite);
