/* Pages with a second address, and user memory. The cases named `fails_*` must fail, and no others. */
#include <kunit/test.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

static void vmap_joins_pages_in_any_order(struct kunit *test)
{
	struct page *first = alloc_page(GFP_KERNEL | __GFP_ZERO), *second = alloc_page(GFP_KERNEL | __GFP_ZERO);
	struct page *order[] = { second, first, second };
	u8 *area = vmap(order, 3, VM_MAP, PAGE_KERNEL), *own = page_address(first);

	memcpy(area + PAGE_SIZE - 1, "ab", 2);
	own[1] = 'c';
	KUNIT_EXPECT_EQ(test, READ_ONCE(own[0]), 'b');
	KUNIT_EXPECT_EQ(test, READ_ONCE(area[PAGE_SIZE + 1]), 'c');
	KUNIT_EXPECT_EQ(test, READ_ONCE(area[3 * PAGE_SIZE - 1]), 'a');
	KUNIT_EXPECT_PTR_EQ(test, vmalloc_to_page(area + PAGE_SIZE), first);
	KUNIT_EXPECT_TRUE(test, virt_addr_valid(own));
	KUNIT_EXPECT_FALSE(test, virt_addr_valid(area));
	KUNIT_EXPECT_FALSE(test, virt_addr_valid(NULL));
	vunmap(area);
	KUNIT_EXPECT_STREQ(test, (char *)own, "bc");
	__free_page(first);
	__free_page(second);
}

static void fails_after_vunmap(struct kunit *test)
{
	struct page *page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	u8 *area = vmap(&page, 1, VM_MAP, PAGE_KERNEL);

	vunmap(area);
	__free_page(page);
	WRITE_ONCE(area[0], 1);
}

static void __user *map(struct kunit *test, unsigned long protection)
{
	return (void __user *)kunit_vm_mmap(test, NULL, 0, PAGE_SIZE, protection, MAP_ANONYMOUS | MAP_PRIVATE, 0);
}

static void user_memory_ends_with_its_mapping(struct kunit *test)
{
	u8 __user *user = map(test, PROT_READ | PROT_WRITE);
	u8 bytes[4] = { 1, 2, 3, 4 };
	u64 wide = 1;
	u16 half = 1;

	KUNIT_EXPECT_EQ(test, put_user(0x1122334455667788ULL, (u64 __user *)user), 0);
	KUNIT_EXPECT_EQ(test, get_user(half, (u16 __user *)user + 1), 0);
	KUNIT_EXPECT_EQ(test, half, 0x5566);
	KUNIT_EXPECT_EQ(test, get_user(wide, (u64 __user *)user), 0);
	KUNIT_EXPECT_EQ(test, wide, 0x1122334455667788ULL);
	KUNIT_EXPECT_EQ(test, get_user(half, (u16 __user *)(user + PAGE_SIZE)), -EFAULT);
	KUNIT_EXPECT_EQ(test, half, 0);
	KUNIT_EXPECT_EQ(test, copy_to_user(user + PAGE_SIZE - 1, bytes + 1, 3), 2);
	KUNIT_EXPECT_EQ(test, copy_from_user(bytes, user + PAGE_SIZE - 1, 4), 3);
	KUNIT_EXPECT_MEMEQ(test, bytes, "\2\0\0", 4);
	KUNIT_EXPECT_EQ(test, copy_to_user((void __user *)&wide, bytes, 4), 4);
}

static void user_memory_has_its_protection(struct kunit *test)
{
	u32 __user *user = map(test, PROT_READ);
	struct page *page;
	u32 value = 1;

	KUNIT_EXPECT_EQ(test, put_user(7, user), -EFAULT);
	KUNIT_EXPECT_EQ(test, get_user(value, user), 0);
	KUNIT_EXPECT_EQ(test, value, 0);
	KUNIT_EXPECT_EQ(test, pin_user_pages_fast((unsigned long)user, 1, FOLL_WRITE, &page), -EFAULT);
	KUNIT_ASSERT_EQ(test, pin_user_pages_fast((unsigned long)user, 1, 0, &page), 1);
	*(u32 *)page_address(page) = 9;
	unpin_user_page(page);
	KUNIT_EXPECT_EQ(test, get_user(value, user), 0);
	KUNIT_EXPECT_EQ(test, value, 9);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(vmap_joins_pages_in_any_order),
	KUNIT_CASE(fails_after_vunmap),
	KUNIT_CASE(user_memory_ends_with_its_mapping),
	KUNIT_CASE(user_memory_has_its_protection),
	{}
};
static struct kunit_suite suite = { .name = "mappings", .test_cases = cases };
kunit_test_suite(suite);
