/* Two mutexes, taken one way and then the other. */
#include "../case.h"
#include <linux/delay.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>

static DEFINE_MUTEX(bus);
static DEFINE_MUTEX(chip);

static void the_case(struct kunit *test)
{
	mutex_lock(&bus);
	mutex_lock(&chip);
	mutex_unlock(&chip);
	mutex_unlock(&bus);

	mutex_lock(PICK(&chip, &bus));
	mutex_lock(PICK(&bus, &chip)); /* BUG */
	mutex_unlock(&chip);
	mutex_unlock(&bus);
}
