/* What must hold whether or not a tree is real-time, paravirtual, modular or for debugging. */
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/gcd.h>
#include <linux/hex.h>
#include <linux/interrupt.h>
#include <linux/mempool.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/rwsem.h>
#include <linux/stacktrace.h>
#include <linux/timer.h>
#include <linux/ww_mutex.h>

static void a_spinlock_shows_that_it_is_held(struct kunit *test)
{
	unsigned long flags;
	spinlock_t lock;

	spin_lock_init(&lock);
	KUNIT_EXPECT_FALSE(test, spin_is_locked(&lock));
	spin_lock_irqsave(&lock, flags);
	KUNIT_EXPECT_TRUE(test, spin_is_locked(&lock));
	KUNIT_EXPECT_FALSE(test, spin_trylock(&lock));
	spin_unlock_irqrestore(&lock, flags);
	KUNIT_EXPECT_FALSE(test, spin_is_locked(&lock));
}

static void mutexes_show_that_they_are_held(struct kunit *test)
{
	static DEFINE_WW_CLASS(class);
	struct ww_mutex wounding;
	struct mutex mutex;

	mutex_init(&mutex);
	ww_mutex_init(&wounding, &class);
	KUNIT_EXPECT_FALSE(test, mutex_is_locked(&mutex) || ww_mutex_is_locked(&wounding));
	mutex_lock(&mutex);
	KUNIT_EXPECT_EQ(test, ww_mutex_lock(&wounding, NULL), 0);
	KUNIT_EXPECT_TRUE(test, mutex_is_locked(&mutex) && ww_mutex_is_locked(&wounding));
	ww_mutex_unlock(&wounding);
	mutex_unlock(&mutex);
	KUNIT_EXPECT_FALSE(test, mutex_is_locked(&mutex) || ww_mutex_is_locked(&wounding));
}

static void readers_share_and_writers_do_not(struct kunit *test)
{
	static DEFINE_RWLOCK(lock);
	struct rw_semaphore semaphore;
	unsigned long flags;

	write_lock_irqsave(&lock, flags);
	KUNIT_EXPECT_FALSE(test, read_trylock(&lock));
	write_unlock_irqrestore(&lock, flags);
	KUNIT_ASSERT_TRUE(test, read_trylock(&lock));
	read_lock(&lock);
	KUNIT_EXPECT_FALSE(test, write_trylock(&lock));
	read_unlock(&lock);
	read_unlock(&lock);

	init_rwsem(&semaphore);
	KUNIT_EXPECT_FALSE(test, rwsem_is_locked(&semaphore));
	down_write(&semaphore);
	rwsem_assert_held_write_nolockdep(&semaphore);
	KUNIT_EXPECT_FALSE(test, down_read_trylock(&semaphore));
	downgrade_write(&semaphore);
	KUNIT_ASSERT_TRUE(test, down_read_trylock(&semaphore));
	up_read(&semaphore);
	KUNIT_EXPECT_TRUE(test, rwsem_is_locked(&semaphore));
	up_read(&semaphore);
	KUNIT_EXPECT_FALSE(test, rwsem_is_locked(&semaphore));
}

static DEFINE_SPINLOCK(shared);
static int ticks;

static void tick(struct timer_list *timer)
{
	spin_lock(&shared);
	ticks += !!in_serving_softirq();
	spin_unlock(&shared);
}

static void a_timer_waits_for_a_lock_that_keeps_it_out(struct kunit *test)
{
	static DEFINE_TIMER(timer, tick);

	spin_lock_irq(&shared);
	mod_timer(&timer, jiffies + 1);
	mdelay(50);
	KUNIT_EXPECT_EQ(test, ticks, 0);
	spin_unlock_irq(&shared);
	msleep(1);
	KUNIT_EXPECT_EQ(test, ticks, 1);

	local_bh_disable();
	mod_timer(&timer, jiffies + 1);
	mdelay(50);
	KUNIT_EXPECT_EQ(test, ticks, 1);
	local_bh_enable();
	msleep(1);
	KUNIT_EXPECT_EQ(test, ticks, 2);
}

static void run_tasklet(struct tasklet_struct *tasklet)
{
	ticks = in_serving_softirq() ? 100 : 0;
}

static void a_tasklet_runs_as_a_softirq(struct kunit *test)
{
	static DECLARE_TASKLET(tasklet, run_tasklet);

	tasklet_schedule(&tasklet);
	msleep(1);
	KUNIT_EXPECT_EQ(test, ticks, 100);
	KUNIT_EXPECT_TRUE(test, in_task());
}

static void interrupts_are_masked_by_hand(struct kunit *test)
{
	unsigned long flags;

	KUNIT_EXPECT_FALSE(test, irqs_disabled());
	local_irq_save(flags);
	KUNIT_EXPECT_TRUE(test, irqs_disabled());
	local_irq_restore(flags);
	KUNIT_EXPECT_FALSE(test, irqs_disabled());
}

static void a_module_registers_a_driver(struct kunit *test)
{
	static struct platform_driver driver = { .driver.name = "configured" };
	extern struct module __this_module;

#undef THIS_MODULE
#define THIS_MODULE (&__this_module)
	KUNIT_ASSERT_EQ(test, platform_driver_register(&driver), 0);
	platform_driver_unregister(&driver);
}

static void other_modules_are_there(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, symbol_get(gcd)(12, 18), 6);
	KUNIT_EXPECT_EQ(test, (*symbol_get(hex_asc_upper))[11], 'B');
	symbol_put(gcd);
}

static void the_zero_page_and_a_stack_trace_are_empty(struct kunit *test)
{
	unsigned long trace[4];

	KUNIT_EXPECT_NULL(test, memchr_inv(page_address(ZERO_PAGE(0)), 0, PAGE_SIZE));
	KUNIT_EXPECT_EQ(test, stack_trace_save(trace, ARRAY_SIZE(trace), 0), 0);
}

static void code_is_text_and_data_is_not(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, func_ptr_is_kernel_text(tick));
	KUNIT_EXPECT_TRUE(test, core_kernel_text((unsigned long)gcd));
	KUNIT_EXPECT_FALSE(test, kernel_text_address((unsigned long)&ticks));
}

static void a_pool_draws_on_a_cache(struct kunit *test)
{
	struct kmem_cache *cache = kmem_cache_create("pooled", 24, 0, 0, NULL);
	mempool_t *pool = mempool_create_slab_pool(2, cache);

	KUNIT_ASSERT_NOT_NULL(test, pool);
	mempool_free(memset(mempool_alloc(pool, GFP_KERNEL), 1, 24), pool);
	mempool_destroy(pool);
	kmem_cache_destroy(cache);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_spinlock_shows_that_it_is_held),
	KUNIT_CASE(mutexes_show_that_they_are_held),
	KUNIT_CASE(readers_share_and_writers_do_not),
	KUNIT_CASE(a_timer_waits_for_a_lock_that_keeps_it_out),
	KUNIT_CASE(a_tasklet_runs_as_a_softirq),
	KUNIT_CASE(interrupts_are_masked_by_hand),
	KUNIT_CASE(a_module_registers_a_driver),
	KUNIT_CASE(other_modules_are_there),
	KUNIT_CASE(the_zero_page_and_a_stack_trace_are_empty),
	KUNIT_CASE(code_is_text_and_data_is_not),
	KUNIT_CASE(a_pool_draws_on_a_cache),
	{}
};
static struct kunit_suite suite = { .name = "configurations", .test_cases = cases };
kunit_test_suite(suite);
