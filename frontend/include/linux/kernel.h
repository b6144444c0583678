/* What most kernel files take for granted. */
#pragma once
#include <linux/bitops.h>
#include <linux/bug.h>
#include <linux/err.h>
#include <linux/limits.h>
#include <linux/math.h>
#include <linux/minmax.h>

/* A pointer is refused. */
#define ARRAY_SIZE(array) \
	(sizeof(array) / sizeof(*(array)) + BUILD_BUG_ON_ZERO( \
		__builtin_types_compatible_p(__typeof__(array), __typeof__(&*(array)))))
#define sizeof_field(type, member) sizeof(((type *)0)->member)
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define lower_32_bits(value) ((u32)(value))
#define upper_32_bits(value) ((u32)((u64)(value) >> 32))
#define might_sleep() ((void)0)

#define check_add_overflow __builtin_add_overflow
#define check_sub_overflow __builtin_sub_overflow
#define check_mul_overflow __builtin_mul_overflow

#define swab16 __builtin_bswap16
#define swab32 __builtin_bswap32
#define swab64 __builtin_bswap64
#define __kjit_in_order(order, bits, value) \
	(__BYTE_ORDER__ == __ORDER_##order##_ENDIAN__ ? (u##bits)(value) : swab##bits(value))
#define cpu_to_be16(value) ((u16)__kjit_in_order(BIG, 16, value))
#define cpu_to_be32(value) __kjit_in_order(BIG, 32, value)
#define cpu_to_be64(value) __kjit_in_order(BIG, 64, value)
#define cpu_to_le16(value) ((u16)__kjit_in_order(LITTLE, 16, value))
#define cpu_to_le32(value) __kjit_in_order(LITTLE, 32, value)
#define cpu_to_le64(value) __kjit_in_order(LITTLE, 64, value)
#define be16_to_cpu cpu_to_be16
#define be32_to_cpu cpu_to_be32
#define be64_to_cpu cpu_to_be64
#define le16_to_cpu cpu_to_le16
#define le32_to_cpu cpu_to_le32
#define le64_to_cpu cpu_to_le64

int kstrtoint(const char *text, unsigned int base, int *result);
int kstrtouint(const char *text, unsigned int base, unsigned int *result);
int kstrtol(const char *text, unsigned int base, long *result);
int kstrtoul(const char *text, unsigned int base, unsigned long *result);
int kstrtoll(const char *text, unsigned int base, long long *result);
int kstrtoull(const char *text, unsigned int base, unsigned long long *result);

u32 get_random_u32(void);
u64 get_random_u64(void);
void get_random_bytes(void *buffer, size_t size);
