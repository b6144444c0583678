/* Allocation, which the runtime tracks for leaks and can make fail. */
#pragma once
#include <linux/kernel.h>
#include <linux/string.h>

#define GFP_KERNEL 0xcc0U
#define GFP_ATOMIC 0x820U
#define GFP_NOWAIT 0x2800U
#define __GFP_NOWARN 0x2000U
#define __GFP_ZERO 0x100U
#define PAGE_SHIFT 12
#define PAGE_SIZE (1UL << PAGE_SHIFT)

struct device;

void *__kmalloc(size_t size, gfp_t flags);
void *krealloc(const void *old, size_t size, gfp_t flags);
void kfree(const void *pointer);
void *vmalloc(unsigned long size);
void *vzalloc(unsigned long size);
void vfree(const void *pointer);
void *devm_kmalloc(struct device *device, size_t size, gfp_t flags);
void devm_kfree(struct device *device, const void *pointer);
int devm_add_action(struct device *device, void (*action)(void *), void *context);
char *kasprintf(gfp_t flags, const char *format, ...);

/* An overflow gives a size that no allocation can have. */
static inline size_t array_size(size_t count, size_t each)
{
	return check_mul_overflow(count, each, &each) ? SIZE_MAX : each;
}
static inline size_t size_add(size_t one, size_t other)
{
	return check_add_overflow(one, other, &one) ? SIZE_MAX : one;
}
#define struct_size(pointer, member, count) \
	size_add(sizeof(*(pointer)), array_size(count, sizeof(*(pointer)->member)))

#define kmalloc(size, flags) __kmalloc(size, flags)
#define kzalloc(size, flags) kmalloc(size, (flags) | __GFP_ZERO)
#define kmalloc_array(count, each, flags) kmalloc(array_size(count, each), flags)
#define kcalloc(count, each, flags) kzalloc(array_size(count, each), flags)
#define devm_kzalloc(device, size, flags) devm_kmalloc(device, size, (flags) | __GFP_ZERO)
#define devm_kcalloc(device, count, each, flags) \
	devm_kzalloc(device, array_size(count, each), flags)
void *kvmalloc_node(size_t size, gfp_t flags, int node);
#define kvmalloc(size, flags) kvmalloc_node(size, flags, -1)
#define kvzalloc(size, flags) kvmalloc(size, (flags) | __GFP_ZERO)
#define kvcalloc(count, each, flags) kvzalloc(array_size(count, each), flags)
void kvfree(const void *pointer);
