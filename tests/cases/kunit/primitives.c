/* The primitives that only a tree's headers have. The cases named `fails_*` must fail, and no others. */
#include <kunit/test.h>
#include <asm/word-at-a-time.h>
#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/iopoll.h>
#include <linux/jump_label.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/seqlock.h>
#include <linux/spinlock.h>

static void atomics(struct kunit *test)
{
	atomic_t narrow = ATOMIC_INIT(5);
	unsigned long word = 1;
	int expected = 4;

	atomic_add(3, &narrow);
	KUNIT_EXPECT_EQ(test, atomic_fetch_andnot(8, &narrow), 8);
	KUNIT_EXPECT_FALSE(test, atomic_inc_not_zero(&narrow));
	KUNIT_EXPECT_TRUE(test, atomic_add_negative(-1, &narrow));
	KUNIT_EXPECT_FALSE(test, atomic_try_cmpxchg(&narrow, &expected, 9));
	KUNIT_EXPECT_EQ(test, atomic_cmpxchg(&narrow, expected, 1), -1);
	KUNIT_EXPECT_TRUE(test, atomic_dec_and_test(&narrow));
	KUNIT_EXPECT_EQ(test, xchg(&word, 7), 1);
	KUNIT_EXPECT_EQ(test, cmpxchg(&word, 7, 8) + word, 15);
	smp_mb();
	mb();
	wmb();
	rmb();
}

static void wide_atomics(struct kunit *test)
{
	atomic64_t wide = ATOMIC64_INIT(0xffffffff);

	KUNIT_EXPECT_EQ(test, atomic64_inc_return(&wide), 1LL << 32);
	KUNIT_EXPECT_EQ(test, atomic64_fetch_sub(3, &wide), 1LL << 32);
	KUNIT_EXPECT_FALSE(test, atomic64_add_unless(&wide, 1, 0xfffffffd));
	KUNIT_EXPECT_TRUE(test, atomic64_add_unless(&wide, 1LL << 40, 0x1fffffffd));
	KUNIT_EXPECT_EQ(test, atomic64_xchg(&wide, 1), 0x100fffffffd);
	KUNIT_EXPECT_EQ(test, atomic64_dec_if_positive(&wide), 0);
	KUNIT_EXPECT_EQ(test, atomic64_dec_if_positive(&wide), -1);
	KUNIT_EXPECT_FALSE(test, atomic64_inc_not_zero(&wide));
	KUNIT_EXPECT_EQ(test, atomic64_cmpxchg(&wide, 0, -5), 0);
	atomic64_and(-8, &wide);
	KUNIT_EXPECT_EQ(test, atomic64_read(&wide), -8);
}

static DEFINE_SPINLOCK(spinlock);
static DEFINE_RWLOCK(rwlock);
static DEFINE_MUTEX(mutex);
static int releases;
static void release(struct kref *kref) { releases++; }

static void locks(struct kunit *test)
{
	DECLARE_COMPLETION_ONSTACK(done);
	unsigned long flags;
	struct kref kref;

	for (int round = 0; round < 3; round++) {
		spin_lock_irqsave(&spinlock, flags);
		assert_spin_locked(&spinlock);
		spin_unlock_irqrestore(&spinlock, flags);
		scoped_guard(spinlock, &spinlock)
			rcu_read_lock();
		rcu_read_unlock();
		read_lock(&rwlock);
		KUNIT_EXPECT_TRUE(test, read_trylock(&rwlock));
		read_unlock(&rwlock);
		read_unlock(&rwlock);
		write_lock(&rwlock);
		write_unlock(&rwlock);
		scoped_guard(mutex, &mutex)
			KUNIT_EXPECT_FALSE(test, mutex_trylock(&mutex));
		cond_resched();
		might_sleep();
	}
	local_irq_save(flags);
	KUNIT_EXPECT_TRUE(test, irqs_disabled());
	local_irq_restore(flags);
	KUNIT_EXPECT_FALSE(test, irqs_disabled());

	KUNIT_EXPECT_EQ(test, wait_for_completion_timeout(&done, HZ), 0);
	complete(&done);
	wait_for_completion(&done);
	kref_init(&kref);
	kref_get(&kref);
	kref_put(&kref, release);
	kref_put(&kref, release);
	KUNIT_EXPECT_EQ(test, releases, 1);
}

static DEFINE_PER_CPU(long, counter);

static void per_cpu_and_current(struct kunit *test)
{
	int __percpu *dynamic = alloc_percpu(int);
	int cpu, total = 0;

	this_cpu_add(counter, 40);
	this_cpu_inc(counter);
	get_cpu_var(counter)++;
	put_cpu_var(counter);
	this_cpu_write(*dynamic, 100);
	for_each_online_cpu(cpu)
		total += per_cpu(counter, cpu) + *per_cpu_ptr(dynamic, cpu);
	free_percpu(dynamic);
	KUNIT_EXPECT_EQ(test, total, 142);
	KUNIT_EXPECT_EQ(test, smp_processor_id(), 0);
	KUNIT_EXPECT_PTR_EQ(test, current->kunit_test, test);
	KUNIT_EXPECT_FALSE(test, signal_pending(current) || in_interrupt());
	KUNIT_EXPECT_EQ(test, refcount_read(&current->usage), 1);
}

static DEFINE_STATIC_KEY_FALSE(off);
static DEFINE_STATIC_KEY_TRUE(on);

static int keys(void)
{
	return static_branch_likely(&off) * 1000 + static_branch_unlikely(&off) * 100 + static_branch_likely(&on) * 10 +
	       static_branch_unlikely(&on);
}

static void static_keys(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, keys(), 11);
	static_branch_enable(&off);
	static_branch_disable(&on);
	KUNIT_EXPECT_EQ(test, keys(), 1100);
}

static void drivers(struct kunit *test)
{
	struct device device = { .init_name = "demo" };
	u32 *status = devm_kzalloc(&device, 4, GFP_KERNEL), value;
	ktime_t start = ktime_get();

	KUNIT_EXPECT_EQ(test, readl_poll_timeout((void __iomem *)status, value, value & 1, 100, 50000), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, ktime_ms_delta(ktime_get(), start), 50);
	KUNIT_EXPECT_EQ(test, dev_err_probe(&device, -EIO, "no answer\n"), -EIO);
	KUNIT_EXPECT_TRUE(test, isxdigit(*(volatile char *)"f") && !isalpha(*(volatile char *)"1"));
#ifdef CONFIG_DCACHE_WORD_ACCESS
	KUNIT_EXPECT_EQ(test, (u32)load_unaligned_zeropad("-abcdefgh" + 1), 0x64636261);
#endif
}

static void fails_by_bug(struct kunit *test) { BUG_ON(test->name); }
static void fails_by_warning(struct kunit *test) { WARN(test->name, "count is %d\n", 3); }
static void fails_by_plain_warning(struct kunit *test) { WARN_ON_ONCE(test->name); }
static void fails_by_deadlock(struct kunit *test) { mutex_lock(&mutex); mutex_lock(&mutex); }

static struct kunit_case cases[] = {
	KUNIT_CASE(atomics), KUNIT_CASE(wide_atomics), KUNIT_CASE(locks), KUNIT_CASE(per_cpu_and_current),
	KUNIT_CASE(static_keys), KUNIT_CASE(drivers), KUNIT_CASE(fails_by_bug), KUNIT_CASE(fails_by_warning),
	KUNIT_CASE(fails_by_plain_warning), KUNIT_CASE(fails_by_deadlock), {}
};
static struct kunit_suite suite = { .name = "primitives", .test_cases = cases };
kunit_test_suite(suite);
