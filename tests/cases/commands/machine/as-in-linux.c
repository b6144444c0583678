/* Corners in which an imitation of the kernel is easily wrong. */
#include <kunit/test.h>
#include <linux/bitmap.h>
#include <linux/in.h>
#include <linux/ioport.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

static void memory(struct kunit *test)
{
	static const char literal[] = "kept";
	char to[4] = "abc";

	KUNIT_EXPECT_PTR_EQ(test, vmalloc(0), NULL);
	KUNIT_EXPECT_PTR_EQ(test, kstrdup_const(literal, GFP_KERNEL), &literal[0]);
	kfree_const(literal);
	KUNIT_EXPECT_EQ(test, copy_from_user(to, NULL, 3), 3);
	KUNIT_EXPECT_EQ(test, to[0] | to[1] | to[2], 0);
}

static void locks(struct kunit *test)
{
	static DEFINE_RWLOCK(lock);

	read_lock(&lock);
	KUNIT_EXPECT_FALSE(test, write_trylock(&lock));
	read_unlock(&lock);
}

static void bitmaps(struct kunit *test)
{
	unsigned long ones[] = { ~0ul }, both[1];
	volatile unsigned int bits = 5;

	bitmap_and(both, ones, ones, bits);
	KUNIT_EXPECT_EQ(test, both[0], 31);
}

static void formats(struct kunit *test)
{
	struct resource memory = DEFINE_RES_MEM(0x1000, 0x100);
	struct sockaddr_in peer = { AF_INET, htons(80), { htonl(0x0a000001) } };
	u32 address = 0x0a000002;
	time64_t day = 86400;
	char text[120];

	snprintf(text, sizeof(text), "%pI4h %pISp %pR %ptT %pe", &address, &peer, &memory, &day,
		 ERR_PTR(-EIO));
	KUNIT_EXPECT_STREQ(test, text, "10.0.0.2 10.0.0.1:80 [mem 0x00001000-0x000010ff] "
				       "1970-01-02T00:00:00 -EIO");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(memory), KUNIT_CASE(locks), KUNIT_CASE(bitmaps), KUNIT_CASE(formats), {}
};
static struct kunit_suite suite = { .name = "corners", .test_cases = cases };
kunit_test_suite(suite);
