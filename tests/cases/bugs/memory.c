#include "cases.h"
#include <linux/vmalloc.h>

struct header {
	u32 kind, length;
};

CASE(double_free)
{
	void *block = kmalloc(24, GFP_KERNEL);

	kfree(block);
	kfree(PICK(block, NULL)); /* BUG: double free of a block of 24 bytes */
}

CASE(free_of_the_middle)
{
	char *block = kunit_kzalloc(test, 24, GFP_KERNEL);

	kfree(PICK(block + 8, NULL)); /* BUG: invalid free of offset 8 of a block of 24 bytes */
}

CASE(free_of_a_local)
{
	int local = 0;

	kfree(PICK(&local, NULL)); /* BUG: `local`, a local of 4 bytes */
}

CASE(krealloc_of_a_freed_block)
{
	void *block = kmalloc(24, GFP_KERNEL);

	kfree(PICK(block, NULL));
	kfree(krealloc(block, 48, GFP_KERNEL)); /* BUG: double free */
}

CASE(write_before_the_start)
{
	u8 *block = kunit_kzalloc(test, 5, GFP_KERNEL);

	block[opaque(PICK(-1, 0))] = 1; /* BUG: write of 1 byte at offset -1 */
}

CASE(word_that_straddles_the_end)
{
	u32 *block = kunit_kzalloc(test, PICK(7, 8), GFP_KERNEL);

	sink = block[1]; /* BUG: read of 4 bytes at offset 4 of a block of 7 bytes */
}

CASE(struct_copied_from_a_short_block)
{
	struct header *to = kunit_kzalloc(test, sizeof(*to), GFP_KERNEL);
	struct header *from = kunit_kzalloc(test, PICK(6, 8), GFP_KERNEL);

	*to = *from; /* BUG: out of bounds: read */
}

CASE(long_fill)
{
	u8 *block = kunit_kzalloc(test, 70000, GFP_KERNEL);

	memset(block, 1, opaque(PICK(70001, 70000))); /* BUG: write of 70001 bytes */
}

CASE(string_copied_into_a_short_block)
{
	char *to = kunit_kzalloc(test, PICK(5, 6), GFP_KERNEL);
	const char *volatile from = "flash";

	strcpy(to, from); /* BUG: out of bounds: write */
}

CASE(comparison_past_a_global)
{
	static char magic[4] = "MAP";
	char *other = kunit_kzalloc(test, 16, GFP_KERNEL);
	char *volatile start = magic;

	memcpy(other, magic, 4);
	sink = memcmp(start, other, opaque(PICK(5, 4))); /* BUG: `magic`, a global of 4 bytes */
}

CASE(read_past_a_literal)
{
	const char *volatile text = "abc";

	sink = text[opaque(PICK(4, 3))]; /* BUG: a literal of 4 bytes */
}

CASE(write_after_free)
{
	struct header *header = kzalloc(sizeof(*header), GFP_KERNEL);

	kfree(PICK(header, NULL));
	header->length = 1; /* BUG: use after free: write of 4 bytes at offset 4 */
	kfree(header);
}

CASE(short_loop_past_a_local)
{
	u32 words[4], *at = words;

	for (int i = 0; i < PICK(5, 4); i++)
		at[i] = i; /* BUG: offset 16 of `words` */
	sink = words[3];
}

struct table {
	int count;
	u16 entries[] __attribute__((counted_by(count)));
};

CASE(index_past_the_count)
{
	struct table *table = kunit_kzalloc(test, 64, GFP_KERNEL);

	table->count = 3;
	table->entries[opaque(PICK(3, 2))] = 1; /* BUG: whose count, `count`, is 3 */
}

CASE(index_into_the_next_row)
{
	static u8 grid[3][4];

	sink = grid[0][opaque(PICK(4, 3))]; /* BUG: index 4 is outside `u8[4]` */
}

CASE(only_the_test_points_to_it)
{
	test->priv = kzalloc(10, GFP_KERNEL); /* BUG: leak: nothing points to a block of 10 bytes */
	kfree(PICK(NULL, test->priv));
}

CASE(blocks_that_point_to_each_other)
{
	void **pair[2];

	for (int i = 0; i < opaque(2); i++)
		pair[i] = kzalloc(16, GFP_KERNEL); /* BUG: 2 blocks, of 32 bytes in all */
	*pair[0] = pair[1];
	*pair[1] = pair[0];
	kfree(PICK(NULL, pair[0]));
	kfree(PICK(NULL, pair[1]));
}

static inline int *first_of_two(void)
{
	static int kept[2];
	int pair[2] = { 1, 2 }, *volatile first = PICK(pair, kept);

	return first;
}

CASE(local_of_an_inline_function)
{
	sink = *first_of_two(); /* BUG: use after return */
}

CASE(free_of_the_wrong_family)
{
	PICK(kfree, vfree)(vmalloc(10)); /* BUG: the block is from `vmalloc` */
}

CASE(formatted_past_a_local)
{
	char text[4];

	snprintf(text, opaque(PICK(8, 4)), "%d", 123456); /* BUG: `text`, a local of 4 bytes */
}

SUITE(KUNIT_CASE(double_free), KUNIT_CASE(free_of_the_middle), KUNIT_CASE(free_of_a_local),
      KUNIT_CASE(krealloc_of_a_freed_block), KUNIT_CASE(write_before_the_start),
      KUNIT_CASE(word_that_straddles_the_end), KUNIT_CASE(struct_copied_from_a_short_block),
      KUNIT_CASE(long_fill), KUNIT_CASE(string_copied_into_a_short_block),
      KUNIT_CASE(comparison_past_a_global), KUNIT_CASE(read_past_a_literal),
      KUNIT_CASE(write_after_free), KUNIT_CASE(short_loop_past_a_local),
      KUNIT_CASE(index_past_the_count), KUNIT_CASE(index_into_the_next_row),
      KUNIT_CASE(only_the_test_points_to_it), KUNIT_CASE(blocks_that_point_to_each_other),
      KUNIT_CASE(local_of_an_inline_function), KUNIT_CASE(free_of_the_wrong_family),
      KUNIT_CASE(formatted_past_a_local));
