/*
 * Scans a flash block for its partition map, as the kernel's MTD parsers do.
 *
 *	kjit run examples/partmap.c
 *	kjit run --target armv4t examples/partmap.c
 *
 * The offset is 64 bits wide and steps by a 12-byte record. A compiler that works out the loop's trip count
 * divides by 12, and on a 32-bit target that is a call to a helper which Linux does not have.
 */
#include <linux/kernel.h>
#include <linux/string.h>

#define BLOCK_SIZE 4096
#define MAP_START 0x800
#define ERASED 0xffffffff

struct slot {
	u32 id, offset, bytes;
};

static const struct slot map[] = {
	{ 0, 0x000000, 0x040000 },
	{ 1, 0x040000, 0x400000 },
	{ 2, 0x440000, 0xbc0000 },
};

static u8 block[BLOCK_SIZE] __aligned(4);

int main(void)
{
	u64 total = 0;
	int count = 0;

	memset(block, 0xff, sizeof(block));
	memcpy(block + MAP_START, map, sizeof(map));

	for (loff_t at = MAP_START; at <= BLOCK_SIZE - sizeof(struct slot); at += sizeof(struct slot)) {
		const struct slot *slot = (const struct slot *)&block[at];

		if (slot->id == ERASED)
			break;
		pr_info("partition %u: %u KiB at 0x%06x\n", slot->id, slot->bytes >> 10, slot->offset);
		total += slot->bytes;
		count++;
	}
	pr_info("%d partitions, %llu bytes\n", count, total);
	return 0;
}
