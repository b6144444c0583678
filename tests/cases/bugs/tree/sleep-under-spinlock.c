/* An allocation that may sleep, in atomic context. */
#include "../case.h"
#include <linux/delay.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>

static DEFINE_SPINLOCK(lock);

static void the_case(struct kunit *test)
{
	void *block;

	spin_lock(&lock);
	block = kmalloc(32, PICK(GFP_KERNEL, GFP_ATOMIC)); /* BUG */
	spin_unlock(&lock);
	kfree(block);
}
