/* Holds with the built-in headers and with a tree's, so each is a check on the other, and on the runtime. */
#include <kunit/test.h>
#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <linux/delay.h>
#include <linux/io.h>
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

/* Any width of number is as likely as any other. */
static u64 any(void) { return get_random_u64() >> (get_random_u32() % 64); }

static u64 long_division(u64 value, u64 by, u64 *left)
{
	u64 quotient = 0;

	*left = 0;
	for (int bit = 63; bit >= 0; bit--) {
		bool carry = *left >> 63;

		*left = *left << 1 | (value >> bit & 1);
		if (carry || *left >= by) {
			*left -= by;
			quotient |= 1ULL << bit;
		}
	}
	return quotient;
}

static void division(struct kunit *test)
{
	for (int round = 0; round < 2000; round++) {
		u64 value = any(), wide = any() | 1, left, wide_left, in_place = value;
		u32 by = (u32)any() ?: 1;

		KUNIT_ASSERT_EQ(test, div_u64(value, by), long_division(value, by, &left));
		KUNIT_ASSERT_EQ(test, do_div(in_place, by), left);
		KUNIT_ASSERT_EQ(test, in_place, div_u64(value, by));
		KUNIT_ASSERT_EQ(test, div64_u64_rem(value, wide, &wide_left), long_division(value, wide, &left));
		KUNIT_ASSERT_EQ(test, wide_left, left);
		KUNIT_ASSERT_EQ(test, div_u64(value, 1000), long_division(value, 1000, &left));
		KUNIT_ASSERT_EQ(test, div_u64(value, 7), long_division(value, 7, &left));
		KUNIT_ASSERT_EQ(test, div_s64(-(s64)(value >> 1), 3), -(s64)long_division(value >> 1, 3, &left));
		KUNIT_ASSERT_EQ(test, mul_u64_u64_div_u64(value >> 1, 2 * (u64)by, by), value & ~1ULL);
	}
}

static void rounding(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, DIV_ROUND_UP(13, 4), 4);
	KUNIT_EXPECT_EQ(test, DIV_ROUND_CLOSEST(-7, 2), -4);
	KUNIT_EXPECT_EQ(test, DIV_ROUND_CLOSEST(0u, 8u), 0);
	KUNIT_EXPECT_EQ(test, DIV_ROUND_UP_ULL(1ULL << 40, 3), 366503875926);
	KUNIT_EXPECT_EQ(test, roundup(13, 6) + rounddown(13, 6), 30);
	KUNIT_EXPECT_EQ(test, round_up(0x100000001ULL, 16u), 0x100000010ULL);
	KUNIT_EXPECT_EQ(test, mult_frac(4000000000u, 3u, 4u), 3000000000u);
	KUNIT_EXPECT_EQ(test, clamp(min(9, max(2, 30)), 1, 5), 5);
	KUNIT_EXPECT_EQ(test, roundup_pow_of_two(1000), 1024);
	KUNIT_EXPECT_EQ(test, FIELD_GET(GENMASK(11, 4), FIELD_PREP(GENMASK(11, 4), 0xa5) | 3), 0xa5);
}

static void bit_scans(struct kunit *test)
{
	for (int round = 0; round < 500; round++) {
		u64 bits = any() << (round % 40);
		int count = 0, lowest = 0, highest = 0;

		for (int index = 64; index > 0; index--)
			if (bits >> (index - 1) & 1)
				count++, lowest = index, highest = highest ?: index;
		KUNIT_ASSERT_EQ(test, hweight64(bits), count);
		KUNIT_ASSERT_EQ(test, fls64(bits), highest);
		KUNIT_ASSERT_EQ(test, ffs((u32)bits), lowest <= 32 ? lowest : 0);
		KUNIT_ASSERT_EQ(test, swab64(bits) >> 56, bits & 0xff);
		KUNIT_ASSERT_EQ(test, swab16((u16)bits), (u16)(bits << 8 | (bits >> 8 & 0xff)));
		if (bits)
			KUNIT_ASSERT_EQ(test, __ffs64(bits), lowest - 1);
	}
}

static void bitmaps(struct kunit *test)
{
	DECLARE_BITMAP(map, 200) = {};
	volatile int far = 131;
	unsigned long index, total = 0;

	set_bit(3, map);
	KUNIT_EXPECT_FALSE(test, test_and_set_bit(far, map));
	KUNIT_EXPECT_TRUE(test, test_bit(far, map));
	__set_bit(far + 1, map);
	change_bit(far + 2, map);
	KUNIT_EXPECT_TRUE(test, test_and_clear_bit(far + 1, map));
	for_each_set_bit(index, map, 200)
		total += index;
	KUNIT_EXPECT_EQ(test, total, 3 + 131 + 133);
	KUNIT_EXPECT_EQ(test, find_next_zero_bit(map, 200, 131), 132);
	KUNIT_EXPECT_EQ(test, find_last_bit(map, 200), 133);
}

static void lists(struct kunit *test)
{
	struct item { int value; struct list_head node; } items[5], *item, *ahead;
	LIST_HEAD(list);
	LIST_HEAD(odd);
	int digits = 0;

	for (int index = 0; index < 5; index++) {
		items[index].value = index + 1;
		list_add_tail(&items[index].node, &list);
	}
	list_for_each_entry_safe(item, ahead, &list, node)
		if (item->value % 2)
			list_move(&item->node, &odd);
	list_splice_tail_init(&odd, &list);
	list_for_each_entry(item, &list, node)
		digits = digits * 10 + item->value;
	KUNIT_EXPECT_EQ(test, digits, 24531);
	KUNIT_EXPECT_TRUE(test, list_empty(&odd));
}

static void allocation(struct kunit *test)
{
	char *text = kasprintf(GFP_KERNEL, "%s-%d", "a", 12), *big = vzalloc(1 << 20);
	int *zeros = kcalloc(3, sizeof(int), GFP_KERNEL);
	volatile size_t huge = SIZE_MAX / 2;

	text = krealloc(text, 4096, GFP_KERNEL);
	KUNIT_EXPECT_STREQ(test, text, "a-12");
	KUNIT_EXPECT_EQ(test, zeros[2] + big[12345], 0);
	KUNIT_EXPECT_NULL(test, kmalloc_array(huge, 4, GFP_KERNEL));
	kfree(text);
	kfree(zeros);
	vfree(big);
}

#define PRINTS(wanted, ...) ({ char text[80]; snprintf(text, sizeof(text), __VA_ARGS__); KUNIT_EXPECT_STREQ(test, text, wanted); })

static void formats(struct kunit *test)
{
	u8 bytes[16] = { 192, 168, 0, 1, 0xab, 0xcd };
	unsigned long bits = 0x8f;

	PRINTS("c0:a8:00:01:ab:cd 192.168.0.1", "%pM %pI4", bytes, bytes);
	PRINTS("c0-a8-00 c0a8:1:abcd::", "%*phD %pI6c", 3, bytes, bytes);
	PRINTS("0100a8c0-cdab-0000-0000-000000000000", "%pUl", bytes);
	PRINTS("-EINVAL formats", "%pe %ps", ERR_PTR(-EINVAL), formats);
	PRINTS("0-3,7 08f", "%*pbl %*pb", 12, &bits, 12, &bits);
}

static void strings(struct kunit *test)
{
	char small[4], line[] = "  a,b \n", *rest = strim(line);
	int number;

	KUNIT_EXPECT_EQ(test, strscpy(small, "abcd"), -E2BIG);
	KUNIT_EXPECT_STREQ(test, small, "abc");
	KUNIT_EXPECT_STREQ(test, strsep(&rest, ","), "a");
	KUNIT_EXPECT_STREQ(test, rest, "b");
	KUNIT_EXPECT_EQ(test, kstrtoint("-0x80000000\n", 0, &number), 0);
	KUNIT_EXPECT_EQ(test, number, INT_MIN);
	KUNIT_EXPECT_EQ(test, kstrtoint("2147483648", 10, &number), -ERANGE);
	KUNIT_EXPECT_EQ(test, kstrtoint("12x", 10, &number), -EINVAL);
}

static void time_and_registers(struct kunit *test)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(500);
	ktime_t start = ktime_get();
	u32 registers[2] = {};

	udelay(7);
	msleep(20);
	KUNIT_EXPECT_EQ(test, ktime_to_us(ktime_sub(ktime_get(), start)), 20007);
	while (time_before(jiffies, deadline))
		cpu_relax();
	KUNIT_EXPECT_EQ(test, div_s64(ktime_to_ms(ktime_sub(ktime_get(), start)) + 50, 100), 5);

	writel(0x11223344, (void __iomem *)&registers[1]);
	iowrite8(0x55, (void __iomem *)&registers[1]);
	KUNIT_EXPECT_EQ(test, readw((void __iomem *)&registers[1]), 0x3355);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(division), KUNIT_CASE(rounding), KUNIT_CASE(bit_scans), KUNIT_CASE(bitmaps), KUNIT_CASE(lists),
	KUNIT_CASE(allocation), KUNIT_CASE(formats), KUNIT_CASE(strings), KUNIT_CASE(time_and_registers), {}
};
static struct kunit_suite suite = { .name = "portable", .test_cases = cases };
kunit_test_suite(suite);
