/* `BIT` shifts an unsigned long. */
#include <linux/bits.h>
#include <linux/types.h>

const u64 mask = BIT(40);
