/*
 * Finds a partition map on raw flash, in the manner of the kernel's MTD parsers. flash_test.rs tests it.
 *
 * The map is in the first good block that starts with the magic, and ends at the first erased slot.
 */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string.h>

struct flash {
	const char *name;
	u64 size;
	u32 block_size;
};

struct slot {
	u32 id, offset, bytes;
};

int flash_read(struct flash *flash, loff_t from, size_t length, u8 *to);
bool flash_block_is_bad(struct flash *flash, loff_t at);

static const char magic[8] = "PARTMAP";

static int read_map(struct flash *flash, loff_t at, struct slot **map)
{
	size_t room = (flash->block_size - sizeof(magic)) / sizeof(**map), count = 0;
	struct slot *slots = kcalloc(room, sizeof(*slots), GFP_KERNEL);
	int error;

	if (!slots)
		return -ENOMEM;
	error = flash_read(flash, at + sizeof(magic), room * sizeof(*slots), (u8 *)slots);
	if (error) {
		kfree(slots);
		return error;
	}
	while (count < room && slots[count].id != U32_MAX)
		count++;
	pr_info("%s: %zu partitions at %#llx\n", flash->name, count, at);
	*map = slots;
	return count;
}

/* Gives the number of slots in *map, which the caller frees, or a negative error. */
static int find_map(struct flash *flash, struct slot **map)
{
	for (loff_t at = 0; at < flash->size && !flash_block_is_bad(flash, at); at += flash->block_size) {
		u8 head[sizeof(magic)];
		int error = flash_read(flash, at, sizeof(head), head);

		if (error)
			return error;
		if (!memcmp(head, magic, sizeof(magic)))
			return read_map(flash, at, map);
	}
	return -ENOENT;
}
