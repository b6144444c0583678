/* The cases pass until an allocation fails. */
#include <kunit/test.h>
#include <linux/slab.h>

struct pair {
	char *first, *second;
};

static int fill(struct pair *pair)
{
	pair->first = kmalloc(8, GFP_KERNEL);
	if (!pair->first)
		return -ENOMEM;
	pair->second = kmalloc(8, GFP_KERNEL);
	if (!pair->second)
		return -ENOMEM;
	return 0;
}

static void leaks(struct kunit *test)
{
	struct pair pair;

	KUNIT_ASSERT_EQ(test, fill(&pair), 0);
	kfree(pair.first);
	kfree(pair.second);
}

static void crashes(struct kunit *test)
{
	int *count = kmalloc(sizeof(*count), GFP_KERNEL);

	*count = 0;
	kfree(count);
}

static void gives_up(struct kunit *test)
{
	char *first = kmalloc(8, GFP_KERNEL), *second;

	KUNIT_ASSERT_NOT_NULL(test, first);
	second = kmalloc(8, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, second);
	kfree(first);
	kfree(second);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(leaks), KUNIT_CASE(crashes), KUNIT_CASE(gives_up), {}
};
static struct kunit_suite suite = { .name = "paths", .test_cases = cases };
kunit_test_suite(suite);
