/* gcc sees that the first `int` is not negative, and that the second may be. */
#include <linux/minmax.h>

unsigned int fine(int count, unsigned int room) { return count < 0 ? 0 : min(count, room); }
unsigned int wrong(int count, unsigned int room) { return min(count, room); }
