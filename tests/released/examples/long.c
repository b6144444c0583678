/*
 * A bug that no test on a 64-bit host can see: the product is an unsigned long, and is widened too late.
 *
 *	kjit run examples/long.c                  block 40000 starts at byte 5242880000
 *	kjit run --target armv7 examples/long.c   block 40000 starts at byte 947912704
 */
#include <linux/kernel.h>

static loff_t block_start(unsigned long block, unsigned long erase_size)
{
	return block * erase_size;
}

int main(void)
{
	pr_info("block 40000 starts at byte %lld\n", block_start(40000, 128 << 10));
	return 0;
}
