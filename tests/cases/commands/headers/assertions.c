/* A build assertion that is false is refused only where its code is alive. */
#include <linux/kernel.h>

static inline int width(int bytes)
{
	if (bytes == 4)
		return 32;
	BUILD_BUG_ON(1);
}

static __always_inline int shifted(int count)
{
	BUILD_BUG_ON(count > 31);
	return 1 << count;
}

int main(int argc, char **argv)
{
	if (sizeof(long) == 8)
		BUILD_BUG_ON(sizeof(long) != 8);
	BUILD_BUG_ON(sizeof(long) == REFUSED_SIZE);
	printk("%d %d\n", width(WIDTH), shifted(COUNT));
	return 0;
}
