/* Each way of putting work off runs it, in its own context and at its own time. */
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/rcupdate.h>
#include <linux/wait.h>

static DECLARE_WAIT_QUEUE_HEAD(changed);
static int steps;

static int count_to_three(void *unused)
{
	for (; steps < 3; wake_up(&changed)) {
		msleep(100);
		steps++;
	}
	while (!kthread_should_stop())
		schedule_timeout_interruptible(HZ);
	return 7;
}

static void a_thread_wakes_a_queue(struct kunit *test)
{
	ktime_t start = ktime_get();
	struct task_struct *thread = kthread_run(count_to_three, NULL, "counter");

	wait_event(changed, steps == 3);
	KUNIT_EXPECT_EQ(test, ktime_ms_delta(ktime_get(), start), 300);
	KUNIT_EXPECT_EQ(test, kthread_stop(thread), 7);
}

static volatile int in_softirq_then;

static void note_context(struct tasklet_struct *unused)
{
	in_softirq_then += !!in_serving_softirq();
}

static DECLARE_TASKLET(tasklet, note_context);

static void ring(struct timer_list *unused)
{
	note_context(NULL);
	tasklet_schedule(&tasklet);
}

static DEFINE_TIMER(timer, ring);

static void a_timer_interrupts_a_loop_on_the_clock(struct kunit *test)
{
	unsigned long end = jiffies + HZ;

	mod_timer(&timer, jiffies + 2);
	while (!in_softirq_then && time_before(jiffies, end))
		cpu_relax();
	KUNIT_EXPECT_EQ(test, in_softirq_then, 2);
	KUNIT_EXPECT_FALSE(test, in_interrupt());
}

static bool grace_has_passed;

static void after_grace(struct rcu_head *unused)
{
	grace_has_passed = true;
}

static void a_callback_waits_for_its_readers(struct kunit *test)
{
	static struct rcu_head head;

	rcu_read_lock();
	call_rcu(&head, after_grace);
	KUNIT_EXPECT_FALSE(test, grace_has_passed);
	rcu_read_unlock();
	rcu_barrier();
	KUNIT_EXPECT_TRUE(test, grace_has_passed);
}

static void a_page_knows_its_address_and_its_head(struct kunit *test)
{
	struct page *page = alloc_pages(GFP_KERNEL | __GFP_COMP, 2);
	char *third = page_address(page) + 2 * PAGE_SIZE;

	KUNIT_EXPECT_PTR_EQ(test, virt_to_page(third), page + 2);
	KUNIT_EXPECT_PTR_EQ(test, virt_to_head_page(third), page);
	put_page(page);
}

static void registers_keep_what_is_written(struct kunit *test)
{
	void __iomem *base = ioremap(0xfe001000, 16);

	writel(0x11223344, base + 4);
	KUNIT_EXPECT_EQ(test, readw(base + 6), 0x1122);
	KUNIT_EXPECT_EQ(test, readl(base), 0);
	iounmap(base);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_thread_wakes_a_queue),
	KUNIT_CASE(a_timer_interrupts_a_loop_on_the_clock),
	KUNIT_CASE(a_callback_waits_for_its_readers),
	KUNIT_CASE(a_page_knows_its_address_and_its_head),
	KUNIT_CASE(registers_keep_what_is_written),
	{}
};
static struct kunit_suite suite = { .name = "deferred", .test_cases = cases };
kunit_test_suite(suite);
