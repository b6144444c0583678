/* The kernel's scalar types, for code that has no tree. */
#pragma once
#include <linux/compiler.h>
#include <stdbool.h>
#include <stddef.h>

#define BITS_PER_LONG (__SIZEOF_LONG__ * 8)
#define BITS_PER_LONG_LONG 64

typedef signed char s8, __s8, int8_t;
typedef unsigned char u8, __u8, uint8_t;
typedef short s16, __s16, int16_t;
typedef unsigned short u16, __u16, uint16_t, __le16, __be16, umode_t;
typedef int s32, __s32, int32_t, pid_t;
typedef unsigned int u32, __u32, uint32_t, __le32, __be32, uint, gfp_t, dev_t;
typedef long long s64, __s64, loff_t, ktime_t, time64_t;
typedef unsigned long long u64, __u64, __le64, __be64, sector_t, blkcnt_t;
typedef unsigned long ulong;

#ifdef CONFIG_ARCH_DMA_ADDR_T_64BIT
typedef u64 dma_addr_t;
#else
typedef unsigned long dma_addr_t;
#endif
#ifdef CONFIG_PHYS_ADDR_T_64BIT
typedef u64 phys_addr_t, resource_size_t;
#else
typedef unsigned long phys_addr_t, resource_size_t;
#endif

/* These agree with <stdint.h>, so that a snippet can include both. */
typedef __INT64_TYPE__ int64_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __PTRDIFF_TYPE__ ssize_t;

typedef struct { int counter; } atomic_t;
struct list_head { struct list_head *next, *prev; };
struct hlist_node { struct hlist_node *next, **pprev; };
struct hlist_head { struct hlist_node *first; };

#define DECLARE_BITMAP(name, bits) unsigned long name[((bits) + BITS_PER_LONG - 1) / BITS_PER_LONG]
