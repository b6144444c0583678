/* Masks, bit scans, rotations and bitmaps. One CPU runs the code, so none is atomic. */
#pragma once
#include <linux/build_bug.h>
#include <linux/types.h>

#define BITS_PER_BYTE 8
#define BITS_PER_TYPE(type) (8 * sizeof(type))
#define BITS_TO_LONGS(bits) (((bits) + BITS_PER_TYPE(long) - 1) / BITS_PER_TYPE(long))
#define BIT(index) (1UL << (index))
#define BIT_ULL(index) (1ULL << (index))
#define BIT_WORD(index) ((index) / BITS_PER_LONG)
#define BIT_MASK(index) BIT((index) % BITS_PER_LONG)

/* Ends that are the wrong way round are refused if they are constants, and give no bits if not. */
#define __kjit_mask(one, high, low) \
	((((2 * one) << (high)) - 1) & -(one << (low)) | BUILD_BUG_ON_ZERO( \
		__builtin_choose_expr(__builtin_constant_p((high) < (low)), (high) < (low), 0)))
#define GENMASK(high, low) __kjit_mask(1UL, high, low)
#define GENMASK_ULL(high, low) __kjit_mask(1ULL, high, low)

/* A field's mask is one run of bits, which the optimiser must know. */
#define __kjit_field_shift(mask) \
	(BUILD_BUG_ON_MSG(!__builtin_constant_p(mask), "the field's mask is not constant"), \
	 BUILD_BUG_ON_MSG(!(mask) || ((mask) + (1ULL << __builtin_ctzll(mask))) & (mask), \
			  "the field's mask is not one run of bits"), \
	 __builtin_ctzll(mask))
#define FIELD_MAX(mask) ((__typeof__(mask))((mask) >> __kjit_field_shift(mask)))
#define FIELD_FIT(mask, value) (!((__typeof__(mask))(value) << __kjit_field_shift(mask) & ~(mask)))
#define FIELD_GET(mask, word) ((__typeof__(mask))(((word) & (mask)) >> __kjit_field_shift(mask)))
#define FIELD_PREP(mask, value) \
	(BUILD_BUG_ON_MSG(__builtin_constant_p(value) && \
				  (value) & ~((mask) >> __builtin_ctzll(mask)), \
			  "FIELD_PREP: the value is too large for the field"), \
	 (mask) & (__typeof__(mask))(value) << __kjit_field_shift(mask))

/* Of a constant, the counts and logarithms below are constants, fit for an initialiser. */
#define __kjit_folded(value, constant, variable) \
	(__builtin_constant_p(value) ? (constant) : (variable))

static inline unsigned int __kjit_count_bits(u32 bits)
{
	bits = (bits & 0x55555555) + (bits >> 1 & 0x55555555);
	bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
	bits = (bits & 0x0f0f0f0f) + (bits >> 4 & 0x0f0f0f0f);
	return bits * 0x01010101 >> 24;
}
static inline unsigned long hweight_long(unsigned long bits)
{
	return __kjit_count_bits(bits) + __kjit_count_bits((u64)bits >> 32);
}
static inline unsigned long __kjit_count_wide(u64 bits)
{
	return __kjit_count_bits(bits) + __kjit_count_bits(bits >> 32);
}
#define hweight32(bits) __kjit_folded(bits, __builtin_popcount(bits), __kjit_count_bits(bits))
#define hweight64(bits) __kjit_folded(bits, __builtin_popcountll(bits), __kjit_count_wide(bits))
#define hweight8(bits) hweight32((u8)(bits))
#define hweight16(bits) hweight32((u16)(bits))

/* These count from 1, and give 0 for no bits. */
static inline int fls(unsigned int bits) { return bits ? 32 - __builtin_clz(bits) : 0; }
static inline int fls64(u64 bits) { return bits ? 64 - __builtin_clzll(bits) : 0; }
static inline unsigned int fls_long(unsigned long bits) { return fls64(bits); }
static inline int __kjit_ffs(unsigned int bits) { return fls(bits & -bits); }
#define ffs(bits) __kjit_folded(bits, __builtin_ffs(bits), __kjit_ffs(bits))

/* These count from 0, and need a bit to find. */
static inline unsigned long __ffs(unsigned long bits) { return __builtin_ctzl(bits); }
static inline unsigned int __ffs64(u64 bits) { return __builtin_ctzll(bits); }
static inline unsigned long __fls(unsigned long bits) { return fls_long(bits) - 1; }
static inline unsigned long ffz(unsigned long bits) { return __ffs(~bits); }

/* As in Linux, a constant below 1 gives 0, and a variable that is zero gives -1. */
#define ilog2(value) \
	__kjit_folded(value, (value) > 1 ? 63 - __builtin_clzll(value) : 0, \
		      (sizeof(value) > 4 ? fls64(value) : fls(value)) - 1)
static inline int __kjit_order(unsigned long value) { return value ? fls_long(value - 1) : 0; }
#define order_base_2(value) \
	__kjit_folded(value, (u64)(value) > 1 ? ilog2((value) - 1) + 1 : 0, __kjit_order(value))
#define roundup_pow_of_two(value) \
	BIT(__kjit_folded(value, (value) == 1 ? 0 : ilog2((value) - 1) + 1, \
			  fls_long((unsigned long)(value) - 1)))
#define rounddown_pow_of_two(value) BIT(__kjit_folded(value, ilog2(value), __fls(value)))
static inline bool is_power_of_2(unsigned long value) { return value && (value & -value) == value; }

#define __kjit_rotations(bits) \
	static inline u##bits rol##bits(u##bits word, unsigned int by) \
	{ \
		return word << by % bits | word >> -by % bits; \
	} \
	static inline u##bits ror##bits(u##bits word, unsigned int by) \
	{ \
		return rol##bits(word, -by); \
	}
__kjit_rotations(8)
__kjit_rotations(16)
__kjit_rotations(32)
__kjit_rotations(64)

static inline s32 sign_extend32(u32 value, int sign_bit)
{
	return (s32)(value << (31 - sign_bit)) >> (31 - sign_bit);
}
static inline s64 sign_extend64(u64 value, int sign_bit)
{
	return (s64)(value << (63 - sign_bit)) >> (63 - sign_bit);
}

static inline bool test_bit(unsigned long index, const volatile unsigned long *map)
{
	return map[BIT_WORD(index)] & BIT_MASK(index);
}

#define __kjit_bit_updates(verb, update) \
	static inline void verb##_bit(unsigned long index, volatile unsigned long *map) \
	{ \
		map[BIT_WORD(index)] update BIT_MASK(index); \
	} \
	static inline void __##verb##_bit(unsigned long index, volatile unsigned long *map) \
	{ \
		verb##_bit(index, map); \
	} \
	static inline bool test_and_##verb##_bit(unsigned long index, volatile unsigned long *map) \
	{ \
		bool was_set = test_bit(index, map); \
		verb##_bit(index, map); \
		return was_set; \
	} \
	static inline bool __test_and_##verb##_bit(unsigned long index, \
						   volatile unsigned long *map) \
	{ \
		return test_and_##verb##_bit(index, map); \
	}
__kjit_bit_updates(set, |=)
__kjit_bit_updates(clear, &= ~)
__kjit_bit_updates(change, ^=)

unsigned long _find_next_bit(const unsigned long *map, unsigned long bits, unsigned long from);
unsigned long _find_next_zero_bit(const unsigned long *map, unsigned long bits, unsigned long from);
unsigned long _find_last_bit(const unsigned long *map, unsigned long bits);
#define find_next_bit _find_next_bit
#define find_next_zero_bit _find_next_zero_bit
#define find_last_bit _find_last_bit
#define find_first_bit(map, bits) find_next_bit(map, bits, 0)
#define find_first_zero_bit(map, bits) find_next_zero_bit(map, bits, 0)
#define for_each_set_bit(index, map, bits) \
	for (index = 0; (index = find_next_bit(map, bits, index)) < (bits); index++)
#define for_each_clear_bit(index, map, bits) \
	for (index = 0; (index = find_next_zero_bit(map, bits, index)) < (bits); index++)
