/* What the kernel does on purpose. */
#include "../cases.h"
#include <linux/kasan.h>
#include <linux/kmemleak.h>
#include <linux/kmsan-checks.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

CASE(word_at_a_time)
{
	char *text = kunit_kzalloc(test, 3, GFP_KERNEL), copy[16];

	sink = read_word_at_a_time(text);
	sink = READ_ONCE_NOCHECK(*(unsigned long *)text);
	KUNIT_EXPECT_EQ(test, strscpy(copy, text, opaque(sizeof(copy))), 0);
}

CASE(all_that_ksize_gives)
{
	u8 *block = kmalloc(opaque(13), GFP_KERNEL);

	for (int i = 0; i < ksize(block); i++)
		block[i] = 0;
	kfree(block);
}

CASE(checks_are_paused)
{
	u8 *block = kunit_kzalloc(test, 3, GFP_KERNEL);

	kasan_disable_current();
	sink = block[opaque(3)];
	kasan_enable_current();
}

CASE(device_has_written_it)
{
	u32 *word = kunit_kmalloc(test, 4, GFP_KERNEL);

	kmsan_unpoison_memory(word, 4);
	if (*word == 7)
		sink = 1;
}

CASE(declared_no_leak)
{
	kmemleak_not_leak(kmalloc(8, GFP_KERNEL));
}

static void free_itself(struct work_struct *work)
{
	kfree(work);
}

CASE(only_a_timer_knows_of_it)
{
	struct delayed_work *work = kzalloc(sizeof(*work), GFP_KERNEL);

	INIT_DELAYED_WORK(work, free_itself);
	schedule_delayed_work(work, HZ);
}

/* Without SMP they take no room, and so have one address. */
CASE(neighbouring_spinlocks)
{
	struct { spinlock_t one, other; int data; } *pair = kunit_kzalloc(test, 64, GFP_KERNEL);
	unsigned long flags;

	spin_lock(&pair->one);
	KUNIT_EXPECT_TRUE(test, spin_trylock_irqsave(&pair->other, flags));
	spin_unlock_irqrestore(&pair->other, flags);
	spin_lock(&pair->other);
	spin_unlock(&pair->other);
	spin_unlock(&pair->one);
}

CASE(only_the_outer_save_is_restored)
{
	unsigned long outer, inner;

	local_irq_save(outer);
	local_irq_save(inner);
	local_irq_restore(outer);
}

SUITE(KUNIT_CASE(only_the_outer_save_is_restored),
      KUNIT_CASE(word_at_a_time), KUNIT_CASE(all_that_ksize_gives),
      KUNIT_CASE(checks_are_paused), KUNIT_CASE(device_has_written_it),
      KUNIT_CASE(declared_no_leak), KUNIT_CASE(only_a_timer_knows_of_it),
      KUNIT_CASE(neighbouring_spinlocks));
