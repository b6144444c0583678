/* An early return under a mutex. */
#include "../case.h"
#include <linux/delay.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>

static DEFINE_MUTEX(lock);

static void the_case(struct kunit *test)
{
	mutex_lock(&lock); /* BUG */
	if (opaque(PICK(1, 0)))
		return;
	mutex_unlock(&lock);
}
