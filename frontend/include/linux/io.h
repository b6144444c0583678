/* Device registers: plain memory, unless the host has a hook. */
#pragma once
#include <linux/types.h>

unsigned int ioread8(const volatile void __iomem *address);
unsigned int ioread16(const volatile void __iomem *address);
unsigned int ioread32(const volatile void __iomem *address);
u64 ioread64(const volatile void __iomem *address);
void iowrite8(u8 value, volatile void __iomem *address);
void iowrite16(u16 value, volatile void __iomem *address);
void iowrite32(u32 value, volatile void __iomem *address);
void iowrite64(u64 value, volatile void __iomem *address);

#define __kjit_accessors(letter, bits) \
	static inline u##bits read##letter(const volatile void __iomem *address) \
	{ \
		return ioread##bits(address); \
	} \
	static inline u##bits read##letter##_relaxed(const volatile void __iomem *address) \
	{ \
		return read##letter(address); \
	} \
	static inline void write##letter(u##bits value, volatile void __iomem *address) \
	{ \
		iowrite##bits(value, address); \
	} \
	static inline void write##letter##_relaxed(u##bits value, volatile void __iomem *address) \
	{ \
		write##letter(value, address); \
	}
__kjit_accessors(b, 8)
__kjit_accessors(w, 16)
__kjit_accessors(l, 32)
__kjit_accessors(q, 64)
