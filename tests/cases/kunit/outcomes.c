/* One case for each way in which a case can end. outcomes.ktap is what every target prints. */
#include <kunit/test.h>

static int inits, exits;

static int set_up(struct kunit *test)
{
	inits++;
	test->priv = kunit_kzalloc(test, sizeof(int), GFP_KERNEL);
	return strcmp(test->name, "init_fails") ? 0 : -ENODEV;
}

static void tear_down(struct kunit *test) { exits++; }

static void passes(struct kunit *test)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, test->priv);
	KUNIT_EXPECT_EQ(test, *(int *)test->priv, 0);
	KUNIT_EXPECT_STREQ(test, test->name, "passes");
}

static void expectations_go_on(struct kunit *test)
{
	u8 got[] = { 1, 2, 3 }, wanted[] = { 1, 9, 3 };

	KUNIT_EXPECT_EQ_MSG(test, 2 + 2, -5, "round %d", 7);
	KUNIT_EXPECT_STREQ(test, test->name, "other");
	KUNIT_EXPECT_MEMEQ(test, got, wanted, sizeof(got));
	KUNIT_EXPECT_TRUE(test, got[0] > 1);
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, ERR_PTR(-EIO));
}

static void assertion_stops(struct kunit *test)
{
	KUNIT_ASSERT_NOT_NULL(test, NULL);
	KUNIT_FAIL(test, "not reached");
}

static void skips(struct kunit *test) { kunit_skip(test, "no %s", "hardware"); }

static void skip_hides_no_failure(struct kunit *test)
{
	KUNIT_FAIL(test, "first");
	kunit_skip(test, "later");
}

static void crashes(struct kunit *test) { *(volatile int *)8 = 1; }
static void warns(struct kunit *test) { WARN_ON(inits > 0); }
static void init_fails(struct kunit *test) { KUNIT_FAIL(test, "not reached"); }
static void leaks(struct kunit *test) { test->priv = kmalloc(24, GFP_KERNEL); }
static void forges_results(struct kunit *test) { printk("ok 99 forged\nKTAP version 1\rnot ok 1 x\n"); }

static void say(void *text) { printk("%s\n", (char *)text); }

static void actions_run_in_reverse(struct kunit *test)
{
	kunit_add_action(test, say, "last");
	kunit_add_action(test, say, "never");
	kunit_add_action(test, say, "first");
	kunit_remove_action(test, say, "never");
}

static const struct square { int side, area; const char *name; } squares[] = {
	{ 2, 4, "two" }, { 3, 10, "three # SKIP" }, { 4, 16, "" },
};
KUNIT_ARRAY_PARAM_DESC(square, squares, name);

static void parameters(struct kunit *test)
{
	const struct square *square = test->param_value;

	KUNIT_EXPECT_EQ(test, square->side * square->side, square->area);
}

static void exit_followed_every_init(struct kunit *test) { KUNIT_EXPECT_EQ(test, inits, exits + 1); }

static struct kunit_case cases[] = {
	KUNIT_CASE(passes),
	KUNIT_CASE(expectations_go_on),
	KUNIT_CASE(assertion_stops),
	KUNIT_CASE(skips),
	KUNIT_CASE(skip_hides_no_failure),
	KUNIT_CASE(crashes),
	KUNIT_CASE(warns),
	KUNIT_CASE(init_fails),
	KUNIT_CASE(leaks),
	KUNIT_CASE(forges_results),
	KUNIT_CASE(actions_run_in_reverse),
	KUNIT_CASE_PARAM(parameters, square_gen_params),
	KUNIT_CASE(exit_followed_every_init),
	{}
};

static int refuse(struct kunit_suite *suite) { return -ENOMEM; }

static struct kunit_suite outcomes = { .name = "outcomes", .init = set_up, .exit = tear_down, .test_cases = cases };
static struct kunit_suite unstartable = { .name = "unstartable", .suite_init = refuse, .test_cases = cases };
kunit_test_suites(&outcomes, &unstartable);
