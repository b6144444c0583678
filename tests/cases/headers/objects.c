/* What the `linux/` headers do to memory: bitmaps, lists, strings, allocations and registers. */
#include <linux/bitops.h>
#include <linux/bug.h>
#include <linux/io.h>
#include <linux/list.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "probe.h"

/* Applies an update to a bitmap that holds `a`, and gives the bitmap afterwards. */
#define UPDATED(update) (map.whole = a, update(b % 64, map.words), map.whole)
#define TESTED(update) (map.whole = a, a = !!update(b % 64, map.words), map.whole * 3 + a)

static void bitmaps(void)
{
	union { DECLARE_BITMAP(words, 64); u64 whole; } map;
	unsigned int bit;

	TWO(u64, u32, 1, TESTED(test_bit))
	TWO(u64, u32, 1, UPDATED(set_bit)) TWO(u64, u32, 1, UPDATED(__set_bit))
	TWO(u64, u32, 1, UPDATED(clear_bit)) TWO(u64, u32, 1, UPDATED(__clear_bit))
	TWO(u64, u32, 1, UPDATED(change_bit)) TWO(u64, u32, 1, UPDATED(__change_bit))
	TWO(u64, u32, 1, TESTED(test_and_set_bit)) TWO(u64, u32, 1, TESTED(__test_and_set_bit))
	TWO(u64, u32, 1, TESTED(test_and_clear_bit)) TWO(u64, u32, 1, TESTED(__test_and_clear_bit))
	TWO(u64, u32, 1, TESTED(test_and_change_bit))
	TWO(u64, u32, 1, TESTED(__test_and_change_bit))
	TWO(u64, u32, 1, (map.whole = a, find_first_bit(map.words, b % 65)))
	TWO(u64, u32, 1, (map.whole = a, find_first_zero_bit(map.words, b % 65)))
	TWO(u64, u32, 1, (map.whole = a, find_last_bit(map.words, b % 65)))
	TWO(u64, u32, 1, (map.whole = a, find_next_bit(map.words, 60, b % 65)))
	TWO(u64, u32, 1, (map.whole = a, find_next_zero_bit(map.words, 60, b % 65)))
	ONE(u64, 1, ({ map.whole = a; for_each_set_bit(bit, map.words, 50) a = a * 3 + bit; a; }))
	ONE(u64, 1, ({ map.whole = a; for_each_clear_bit(bit, map.words, 50) a = a * 3 + bit; a; }))
}

struct item { int value; struct list_head node; struct hlist_node hashed; };
static struct item items[4];
static LIST_HEAD(one);
static struct list_head other = LIST_HEAD_INIT(other);

static void show(struct list_head *list)
{
	struct item *item, *ahead, *first = list_first_entry_or_null(list, struct item, node);
	struct list_head *node, *next;

	printk("%d %d %zu %d:", list_empty(list), list_is_singular(list), list_count_nodes(list),
	       first ? first->value : -1);
	list_for_each_entry(item, list, node) pr_cont(" %d", item->value);
	list_for_each_entry_reverse(item, list, node) pr_cont(" %d", item->value);
	list_for_each_entry_safe(item, ahead, list, node) pr_cont(" %d", item->value);
	list_for_each_entry_safe_reverse(item, ahead, list, node) pr_cont(" %d", item->value);
	list_for_each(node, list) pr_cont(" %d", list_entry(node, struct item, node)->value);
	list_for_each_prev(node, list) pr_cont(" %d", list_is_first(node, list));
	list_for_each_safe(node, next, list)
		pr_cont(" %d%d", list_is_last(node, list), list_is_head(next, list));
	if (first) {
		item = list_first_entry(list, struct item, node);
		ahead = list_last_entry(list, struct item, node);
		pr_cont(" %d %d", list_next_entry(item, node) == ahead,
			list_prev_entry(ahead, node) == item);
		list_for_each_entry_continue(item, list, node) pr_cont(" %d", item->value);
	}
	pr_cont("\n");
}

/* Makes a change to lists of each length, the empty ones included. `last` is on `other`. */
#define CHANGE(change) \
	for (int split = 0; split <= 3; split++) { \
		struct list_head *last = &items[2].node, *spare = &items[3].node; \
		INIT_LIST_HEAD(&one); \
		INIT_LIST_HEAD(&other); \
		for (int at = 0; at < 3; at++) \
			list_add_tail(&items[at].node, at < split ? &one : &other); \
		change; \
		printk("%s\n", #change); \
		show(&one); \
		show(&other); \
	}

static void lists(void)
{
	HLIST_HEAD(bucket);
	struct hlist_node *ahead;
	struct item *item;

	for (int at = 0; at < 4; at++)
		items[at].value = at;
	CHANGE(list_add(spare, &one))
	CHANGE(list_del(last); VALUE((u16)(long)last->next) VALUE((u16)(long)last->prev))
	CHANGE(list_del_init(last); VALUE(list_empty(last)))
	CHANGE(list_move(last, &one))
	CHANGE(list_move_tail(&items[0].node, &one))
	CHANGE(list_replace(last, spare))
	CHANGE(list_splice(&other, &one); INIT_LIST_HEAD(&other))
	CHANGE(list_splice_tail(&other, &one); INIT_LIST_HEAD(&other))
	CHANGE(list_splice_init(&other, &one))
	CHANGE(list_splice_tail_init(&other, &one))
	VALUE((u16)(long)LIST_POISON1) VALUE((u16)(long)LIST_POISON2)

	for (int at = 0; at < 4; at++) {
		INIT_HLIST_NODE(&items[at].hashed);
		VALUE(hlist_empty(&bucket)) VALUE(hlist_unhashed(&items[at].hashed))
		hlist_add_head(&items[at].hashed, &bucket);
	}
	hlist_del(&items[3].hashed);
	hlist_del_init(&items[0].hashed);
	hlist_del_init(&items[0].hashed);
	VALUE(hlist_unhashed(&items[3].hashed)) VALUE(hlist_unhashed(&items[0].hashed))
	VALUE(hlist_entry(bucket.first, struct item, hashed)->value)
	hlist_for_each_entry(item, &bucket, hashed) VALUE(item->value)
	hlist_for_each_entry_safe(item, ahead, &bucket, hashed) {
		VALUE(item->value)
		hlist_del(&item->hashed);
	}
	INIT_HLIST_HEAD(&bucket);
	VALUE(hlist_empty(&bucket))
}

static const char *const texts[] = {
	"", "0", "+7", "-0", "-1", "12\n", "12\n\n", " 12", "1 ", "0x", "0x1F", "010", "08",
	"a,b,,",
	"2147483647", "2147483648", "-2147483649", "4294967296", "9223372036854775808",
	"-9223372036854775808", "18446744073709551616", "+-1", " \t12 \n", "\xa0x\xa0",
};

#define PARSED(parse, type) \
	for (int base = 0; base <= 16; base += base ? 6 : 10) { \
		type value = 99; \
		int error = parse(text, base, &value); \
		pr_cont(" %d %lld", error, (long long)value); \
	}

static void strings(const char *text)
{
	char buffer[32], small[4], *rest = buffer, *copy;

	printk("[%s]", text);
	PARSED(kstrtoint, int) PARSED(kstrtouint, uint) PARSED(kstrtol, long)
	PARSED(kstrtoul, ulong) PARSED(kstrtoll, s64) PARSED(kstrtoull, u64)
	pr_cont("\n");
	VALUE(strscpy(small, text)) TEXT(small) VALUE(sized_strscpy(small, text, 0))
	VALUE(strscpy(buffer, text, 3)) VALUE(strlcat(buffer, text, 6)) TEXT(buffer)
	TEXT(skip_spaces(text)) TEXT(strim(strcpy(buffer, text)))
	TEXT(strreplace(strcpy(buffer, text), '1', '_'))
	for (strcpy(buffer, text); rest;)
		TEXT(strsep(&rest, ",x"))
	VALUE(strstarts(text, "12")) VALUE(sysfs_streq(text, "12")) VALUE(sysfs_streq("12\n", text))
	copy = memchr_inv(text, '1', strlen(text));
	VALUE(copy ? copy - text : -1)
	TEXT(copy = kstrdup(text, GFP_KERNEL)) memzero_explicit(copy, 1); TEXT(copy) kfree(copy);
	TEXT(copy = kstrndup(text, 2, GFP_KERNEL)) kfree(copy);
	TEXT(copy = kmemdup(text, strlen(text) + 1, GFP_KERNEL)) kfree(copy);
	TEXT(copy = kasprintf(GFP_KERNEL, "%5s", text)) kfree(copy);
}

/* Whether there is a block, and whether it is zeroed. */
#define ALLOCATED(allocation, release) \
	{ \
		char *block = allocation; \
		printk("%s: %d\n", #allocation, block ? !block[7] : -1); \
		release(block); \
	}

static void allocations(void)
{
	volatile size_t half = SIZE_MAX / 2 + 1;

	CONSTANT(GFP_KERNEL) CONSTANT(GFP_ATOMIC) CONSTANT(GFP_NOWAIT) CONSTANT(__GFP_NOWARN)
	CONSTANT(__GFP_ZERO) CONSTANT(PAGE_SHIFT) CONSTANT(PAGE_SIZE)
	ALLOCATED(kmalloc(8, GFP_KERNEL), kfree) ALLOCATED(kzalloc(8, GFP_KERNEL), kfree)
	ALLOCATED(kmalloc_array(2, 4, GFP_KERNEL), kfree)
	ALLOCATED(kcalloc(2, 4, GFP_KERNEL), kfree)
	ALLOCATED(kmalloc_array(half, 2, GFP_KERNEL), kfree)
	ALLOCATED(kcalloc(2, half, GFP_KERNEL), kfree)
	ALLOCATED(krealloc(kzalloc(8, GFP_KERNEL), 99, GFP_KERNEL), kfree)
	ALLOCATED(vmalloc(8), vfree) ALLOCATED(vzalloc(8), vfree)
	ALLOCATED(kvmalloc(8, GFP_KERNEL), kvfree) ALLOCATED(kvzalloc(8, GFP_KERNEL), kvfree)
	ALLOCATED(kvcalloc(2, 4, GFP_KERNEL), kvfree)
}

/* Writes the low bits of `a` over all ones, and reads them back. */
#define REGISTER(write, read) (cell = ~0ULL, write(a, base), cell * 3 + read(base))

static void registers(void)
{
	u64 cell;
	void __iomem *base = (void __force __iomem *)&cell;

	ONE(u64, 1, REGISTER(writeb, readb)) ONE(u64, 1, REGISTER(writeb_relaxed, readb_relaxed))
	ONE(u64, 1, REGISTER(writew, readw)) ONE(u64, 1, REGISTER(writew_relaxed, readw_relaxed))
	ONE(u64, 1, REGISTER(writel, readl)) ONE(u64, 1, REGISTER(writel_relaxed, readl_relaxed))
	ONE(u64, 1, REGISTER(iowrite8, ioread8)) ONE(u64, 1, REGISTER(iowrite16, ioread16))
	ONE(u64, 1, REGISTER(iowrite32, ioread32))
#if BITS_PER_LONG == 64
	ONE(u64, 1, REGISTER(writeq, readq)) ONE(u64, 1, REGISTER(writeq_relaxed, readq_relaxed))
	ONE(u64, 1, REGISTER(iowrite64, ioread64))
#endif
	ONE(u64, 1, ({ WRITE_ONCE(cell, a); OPTIMIZER_HIDE_VAR(base); READ_ONCE(cell); }))
}

static __always_inline int checked(int count)
{
	BUILD_BUG_ON(count > 8);
	BUILD_BUG_ON_MSG(count < 2, "too few");
	BUILD_BUG_ON_NOT_POWER_OF_2(count);
	if (count == 3)
		BUILD_BUG();
	return count;
}
static_assert(sizeof(atomic_t) == 4);

static void declarations(void)
{
	struct { char tag; int value; } __packed packed;
	struct { char tag; } __aligned(16) aligned;
	int __UNIQUE_ID(same), __UNIQUE_ID(same), __PASTE(pas, ted) = 5;

	CONSTANT(sizeof(packed)) CONSTANT(sizeof(aligned)) CONSTANT(ARRAY_SIZE(items))
	CONSTANT(sizeof_field(struct item, node)) VALUE(pasted) VALUE(checked(4))
	VALUE(container_of(&items[2].node, struct item, node) - items) TEXT(__stringify(a, ENOENT))
	if (sizeof(long) == 2)
		BUILD_BUG_ON(sizeof(long) != 2);
	BUG_ON(pasted != 5);
	VALUE(WARN_ON(!pasted)) VALUE(WARN_ON_ONCE(!pasted))
	VALUE(WARN(!pasted, "never")) VALUE(WARN_ONCE(!pasted, "never"))
}

static void logging(void)
{
	const char *levels = KERN_EMERG KERN_ALERT KERN_CRIT KERN_ERR KERN_WARNING KERN_NOTICE
		KERN_INFO KERN_DEBUG KERN_CONT;

	while (*levels)
		VALUE(*levels++)
	pr_emerg("%d\n", 0); pr_alert("%d\n", 1); pr_crit("%d\n", 2); pr_err("%d\n", 3);
	pr_warn("%d\n", 4); pr_notice("%d\n", 5); pr_info("%d\n", 6); pr_debug("%d\n", 7);
	TEXT(pr_fmt("plain"))
}

int main(void)
{
	bitmaps();
	lists();
	for (int at = 0; at < ARRAY_SIZE(texts); at++)
		strings(texts[at]);
	allocations();
	registers();
	declarations();
	logging();
	return 0;
}
