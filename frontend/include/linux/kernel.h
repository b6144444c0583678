/* What most kernel files take for granted. */
#pragma once
#include <linux/bitops.h>
#include <linux/bug.h>
#include <linux/err.h>
#include <linux/limits.h>
#include <linux/math.h>
#include <linux/minmax.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define sizeof_field(type, member) sizeof(((type *)0)->member)
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define lower_32_bits(value) ((u32)(value))
#define upper_32_bits(value) ((u32)((u64)(value) >> 32))
#define might_sleep() ((void)0)

#define check_add_overflow __builtin_add_overflow
#define check_sub_overflow __builtin_sub_overflow
#define check_mul_overflow __builtin_mul_overflow

/* Every target is little-endian. */
#define swab16 __builtin_bswap16
#define swab32 __builtin_bswap32
#define swab64 __builtin_bswap64
#define cpu_to_be16 swab16
#define cpu_to_be32 swab32
#define cpu_to_be64 swab64
#define be16_to_cpu swab16
#define be32_to_cpu swab32
#define be64_to_cpu swab64
#define cpu_to_le16(value) ((u16)(value))
#define cpu_to_le32(value) ((u32)(value))
#define cpu_to_le64(value) ((u64)(value))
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
