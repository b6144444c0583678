#include "../cases.h"
#include <linux/delay.h>
#include <linux/local_lock.h>
#include <linux/mutex.h>
#include <linux/percpu-rwsem.h>
#include <linux/rcupdate.h>
#include <linux/rwsem.h>
#include <linux/spinlock.h>
#include <linux/srcu.h>
#include <linux/workqueue.h>

static DEFINE_MUTEX(mutex);
static DEFINE_SPINLOCK(outer);
static DEFINE_SPINLOCK(inner);
static DECLARE_RWSEM(semaphore);

CASE(spinlock_left_held)
{
	spin_lock(&outer); /* BUG: `outer` is held at the end */
	if (PICK(0, 1))
		spin_unlock(&outer);
}

/* This would be a deadlock if the case before had not been tidied up after. */
CASE(interrupts_left_off)
{
	unsigned long flags;

	spin_lock_irqsave(&outer, flags); /* BUG: interrupt handling is off */
	spin_unlock(&outer);
	if (PICK(0, 1))
		local_irq_restore(flags);
}

CASE(preemption_left_off)
{
	preempt_disable(); /* BUG: preemption is off */
	if (PICK(0, 1))
		preempt_enable();
}

CASE(interrupts_left_masked)
{
	local_irq_disable(); /* BUG: interrupt handling is off */
	if (PICK(0, 1))
		local_irq_enable();
}

CASE(the_next_case_starts_clean)
{
	KUNIT_EXPECT_FALSE(test, irqs_disabled());
	KUNIT_EXPECT_EQ(test, preempt_count(), 0);
}

CASE(unlock_of_a_free_mutex)
{
	if (PICK(0, 1))
		mutex_lock(&mutex);
	mutex_unlock(&mutex); /* BUG: unlock of `mutex`, which is not held */
}

CASE(spinlock_taken_twice)
{
	spin_lock(&outer);
	spin_lock(PICK(&outer, &inner)); /* BUG: deadlock: `outer` is already held */
	spin_unlock(&inner);
	spin_unlock(&outer);
}

CASE(sleep_in_a_read_section)
{
	rcu_read_lock();
	PICK(msleep(1), udelay(1)); /* BUG: an RCU read section is open */
	rcu_read_unlock();
}

CASE(mutex_under_a_spinlock)
{
	guard(spinlock)(&outer);
	if (PICK(1, 0))
		mutex_lock(&mutex); /* BUG: taking `mutex` may sleep, and `outer` is held */
}

CASE(string_duplicated_under_a_spinlock)
{
	guard(spinlock_irq)(&outer);
	kfree(kstrdup("name", PICK(GFP_KERNEL, GFP_ATOMIC))); /* BUG: sleep in atomic context */
}

CASE(false_assertion)
{
	if (PICK(0, 1))
		mutex_lock(&mutex);
	lockdep_assert_held(&mutex); /* BUG: `mutex` is not held */
	mutex_unlock(&mutex);
}

CASE(assertions_on_locks_of_other_kinds)
{
	static DEFINE_PER_CPU(local_lock_t, local);
	DEFINE_STATIC_PERCPU_RWSEM(per_cpu);
	static struct srcu_struct domain;
	int index = srcu_read_lock(&domain);

	percpu_down_read(&per_cpu);
	local_lock(&local);
	lockdep_assert_held(&domain);
	lockdep_assert_held(&per_cpu);
	lockdep_assert_held(this_cpu_ptr(&local));
	local_unlock(&local);
	percpu_up_read(&per_cpu);
	srcu_read_unlock(&domain, index);
	if (PICK(1, 0))
		lockdep_assert_held(&domain); /* BUG: is not held */
}

CASE(reader_where_a_writer_is_needed)
{
	PICK(down_read(&semaphore), down_write(&semaphore));
	lockdep_assert_held_write(&semaphore); /* BUG: is held only for reading */
	up_write(&semaphore);
}

CASE(cycle_of_three)
{
	static DEFINE_MUTEX(a);
	static DEFINE_MUTEX(b);
	static DEFINE_MUTEX(c);
	struct mutex *const pairs[][2] = { { &a, &b }, { &b, &c }, { PICK(&c, &a), PICK(&a, &c) } };

	for (int i = 0; i < 3; i++) {
		mutex_lock(pairs[i][0]);
		mutex_lock(pairs[i][1]); /* BUG: locks in both orders */
		mutex_unlock(pairs[i][1]);
		mutex_unlock(pairs[i][0]);
	}
}

struct ports {
	u8 count;
	u16 numbers[] __counted_by(count);
};

CASE(index_past_the_count)
{
	struct ports *ports = kunit_kzalloc(test, 64, GFP_KERNEL);

	ports->count = 2;
	ports->numbers[opaque(PICK(2, 1))] = 1; /* BUG: whose count, `count`, is 2 */
}

CASE(page_leak)
{
	static struct page *volatile kept;
	struct page *page = alloc_page(GFP_KERNEL); /* BUG: leak */

	kept = PICK(NULL, page);
}

CASE(yield_with_softirqs_off)
{
	local_bh_disable();
	if (PICK(1, 0))
		cond_resched(); /* BUG: softirq handling is off */
	local_bh_enable();
}

static void expire(struct timer_list *timer)
{
	kfree(kmalloc(4, PICK(GFP_KERNEL, GFP_ATOMIC))); /* BUG: in a timer's or RCU's callback */
}

CASE(sleep_in_a_timer)
{
	static DEFINE_TIMER(timer, expire);

	mod_timer(&timer, jiffies + 1);
	msleep(50);
}

static void work_under_the_mutex(struct work_struct *work)
{
	mutex_lock(&mutex); /* BUG: `mutex` is held at the end */
	if (PICK(0, 1))
		mutex_unlock(&mutex);
}

CASE(work_leaves_a_mutex_held)
{
	static DECLARE_WORK(work, work_under_the_mutex);

	schedule_work(&work);
	flush_work(&work);
}

SUITE(KUNIT_CASE(spinlock_left_held), KUNIT_CASE(interrupts_left_off),
      KUNIT_CASE(preemption_left_off), KUNIT_CASE(interrupts_left_masked),
      KUNIT_CASE(the_next_case_starts_clean), KUNIT_CASE(unlock_of_a_free_mutex),
      KUNIT_CASE(spinlock_taken_twice), KUNIT_CASE(sleep_in_a_read_section),
      KUNIT_CASE(mutex_under_a_spinlock), KUNIT_CASE(string_duplicated_under_a_spinlock),
      KUNIT_CASE(false_assertion), KUNIT_CASE(reader_where_a_writer_is_needed),
      KUNIT_CASE(cycle_of_three), KUNIT_CASE(index_past_the_count), KUNIT_CASE(page_leak),
      KUNIT_CASE(yield_with_softirqs_off), KUNIT_CASE(sleep_in_a_timer),
      KUNIT_CASE(work_leaves_a_mutex_held), KUNIT_CASE(assertions_on_locks_of_other_kinds));
