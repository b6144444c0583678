/* Code that looks wrong, and is not. */
#include "cases.h"

static __attribute__((no_sanitize_address)) u32 peek(const u32 *word)
{
	return *word;
}

CASE(annotated_read_past_the_end)
{
	sink = peek(kunit_kzalloc(test, 3, GFP_KERNEL));
}

CASE(padding_is_copied)
{
	struct { u8 kind; u32 length; } *to = kunit_kmalloc(test, 8, GFP_KERNEL), from;

	from.kind = 1;
	from.length = 2;
	*to = from;
	KUNIT_EXPECT_EQ(test, to->kind + to->length, 3);
}

CASE(known_bits_decide)
{
	u32 *word = kunit_kmalloc(test, 4, GFP_KERNEL);

	*word |= opaque(4);
	KUNIT_EXPECT_TRUE(test, *word != 0);
	KUNIT_EXPECT_TRUE(test, *word & 4);
}

CASE(comparisons_stop_at_the_first_difference)
{
	char *tag = kunit_kmalloc(test, 2, GFP_KERNEL);

	memcpy(tag, "a:", 2);
	KUNIT_EXPECT_NE(test, strncmp(tag, "boot", 4), 0);
	KUNIT_EXPECT_PTR_EQ(test, strchr(tag, ':'), tag + 1);
}

CASE(pointer_to_the_end)
{
	static u8 bytes[4];

	KUNIT_EXPECT_EQ(test, &bytes[opaque(4)] - bytes, 4);
}

CASE(signed_arithmetic_wraps)
{
	KUNIT_EXPECT_LT(test, opaque(INT_MAX) + 1, 0);
	KUNIT_EXPECT_LT(test, 1 << opaque(31), 0);
}

CASE(a_pointer_into_the_middle_keeps_a_block)
{
	static char *volatile kept;

	kept = (char *)kzalloc(32, GFP_KERNEL) + 9;
}

SUITE(KUNIT_CASE(annotated_read_past_the_end), KUNIT_CASE(padding_is_copied),
      KUNIT_CASE(known_bits_decide), KUNIT_CASE(comparisons_stop_at_the_first_difference),
      KUNIT_CASE(pointer_to_the_end), KUNIT_CASE(signed_arithmetic_wraps),
      KUNIT_CASE(a_pointer_into_the_middle_keeps_a_block));
