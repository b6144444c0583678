/* The NEON intrinsics that Linux's RAID, CRC and AEGIS code use, in plain vectors. */
#pragma once
#include <stdint.h>

typedef uint8_t uint8x8_t __attribute__((__vector_size__(8)));
typedef int8_t int8x8_t __attribute__((__vector_size__(8)));
typedef uint64_t uint64x1_t __attribute__((__vector_size__(8)));
typedef uint16_t uint16x8_t __attribute__((__vector_size__(16)));
typedef uint8_t uint8x16_t __attribute__((__vector_size__(16)));
typedef int8_t int8x16_t __attribute__((__vector_size__(16)));
typedef uint8_t poly8x16_t __attribute__((__vector_size__(16)));
typedef uint64_t uint64x2_t __attribute__((__vector_size__(16)));
typedef struct uint8x8x2_t { uint8x8_t val[2]; } uint8x8x2_t;

#define __kjit_neon(type, name, parameters, step) \
	static inline type name parameters \
	{ \
		type __r = { 0 }; \
		for (unsigned __i = 0; __i < sizeof(__r) / sizeof(__r[0]); __i++) \
			__r[__i] = step; \
		return __r; \
	}

__kjit_neon(uint8x16_t, vld1q_u8, (const uint8_t *__from), __from[__i])
__kjit_neon(uint64x2_t, vld1q_u64, (const uint64_t *__from), __from[__i])
__kjit_neon(uint8x16_t, vdupq_n_u8, (uint8_t __a), __a)
__kjit_neon(uint8x16_t, vandq_u8, (uint8x16_t __a, uint8x16_t __b), __a[__i] & __b[__i])
__kjit_neon(uint8x16_t, veorq_u8, (uint8x16_t __a, uint8x16_t __b), __a[__i] ^ __b[__i])
__kjit_neon(uint64x2_t, veorq_u64, (uint64x2_t __a, uint64x2_t __b), __a[__i] ^ __b[__i])
__kjit_neon(uint8x16_t, vshlq_n_u8, (uint8x16_t __a, int __n), __a[__i] << __n)
__kjit_neon(uint8x16_t, vshrq_n_u8, (uint8x16_t __a, int __n), __a[__i] >> __n)
__kjit_neon(int8x16_t, vshrq_n_s8, (int8x16_t __a, int __n), __a[__i] >> __n)
__kjit_neon(uint8x8_t, vget_low_u8, (uint8x16_t __a), __a[__i])
__kjit_neon(uint8x8_t, vget_high_u8, (uint8x16_t __a), __a[8 + __i])
__kjit_neon(uint8x16_t, vcombine_u8, (uint8x8_t __a, uint8x8_t __b),
	    __i < 8 ? __a[__i] : __b[__i - 8])
__kjit_neon(uint8x8_t, vtbl2_u8, (uint8x8x2_t __table, uint8x8_t __at),
	    __at[__i] < 16 ? __table.val[__at[__i] / 8][__at[__i] % 8] : 0)
__kjit_neon(uint8x8_t, vtbx2_u8, (uint8x8_t __else, uint8x8x2_t __table, uint8x8_t __at),
	    __at[__i] < 16 ? __table.val[__at[__i] / 8][__at[__i] % 8] : __else[__i])
__kjit_neon(int8x8_t, vget_low_s8, (int8x16_t __a), __a[__i])
__kjit_neon(int8x8_t, vget_high_s8, (int8x16_t __a), __a[8 + __i])
__kjit_neon(uint8x16_t, vceqq_u8, (uint8x16_t __a, uint8x16_t __b), -(__a[__i] == __b[__i]))
__kjit_neon(uint16x8_t, vrev32q_u16, (uint16x8_t __a), __a[__i ^ 1])
__kjit_neon(uint64x1_t, vmov_n_u64, (uint64_t __a), __a)
__kjit_neon(uint64x2_t, vcombine_u64, (uint64x1_t __a, uint64x1_t __b), __i ? __b[0] : __a[0])

static inline int8_t __kjit_lesser(int8x8_t __a, unsigned __i)
{
	return __a[__i] < __a[__i + 1] ? __a[__i] : __a[__i + 1];
}
__kjit_neon(int8x8_t, vpmin_s8, (int8x8_t __a, int8x8_t __b),
	    __kjit_lesser(__i < 4 ? __a : __b, 2 * __i % 8))
static inline int8_t vget_lane_s8(int8x8_t __a, int __lane) { return __a[__lane]; }

__kjit_neon(uint64x2_t, vextq_u64, (uint64x2_t __a, uint64x2_t __b, int __n),
	    __i + __n < 2 ? __a[__i + __n] : __b[0])
static inline uint64_t vgetq_lane_u64(uint64x2_t __a, int __lane) { return __a[__lane]; }
static inline uint64x2_t vreinterpretq_u64_u8(uint8x16_t __a) { return (uint64x2_t)__a; }

#ifdef __aarch64__
typedef uint64_t poly64_t;
typedef unsigned __int128 poly128_t;
typedef uint64_t poly64x2_t __attribute__((__vector_size__(16)));
typedef struct uint8x16x4_t { uint8x16_t val[4]; } uint8x16x4_t;

__kjit_neon(uint8x16_t, vqtbl1q_u8, (uint8x16_t __table, uint8x16_t __at),
	    __at[__i] < 16 ? __table[__at[__i]] : 0)
__kjit_neon(uint8x16_t, vqtbx1q_u8, (uint8x16_t __else, uint8x16_t __table, uint8x16_t __at),
	    __at[__i] < 16 ? __table[__at[__i]] : __else[__i])
__kjit_neon(uint8x16_t, vqtbl4q_u8, (uint8x16x4_t __table, uint8x16_t __at),
	    __at[__i] < 64 ? __table.val[__at[__i] / 16][__at[__i] % 16] : 0)
__kjit_neon(uint8x16_t, vqtbx4q_u8, (uint8x16_t __else, uint8x16x4_t __table, uint8x16_t __at),
	    __at[__i] < 64 ? __table.val[__at[__i] / 16][__at[__i] % 16] : __else[__i])
static inline poly64x2_t vreinterpretq_p64_u64(uint64x2_t __a) { return __a; }
static inline uint64x2_t vreinterpretq_u64_p128(poly128_t __a) { return (uint64x2_t)__a; }

static inline uint8x16x4_t vld1q_u8_x4(const uint8_t *__from)
{
	uint8x16x4_t __r;

	__builtin_memcpy(&__r, __from, sizeof(__r));
	return __r;
}

static inline int8_t vminvq_s8(int8x16_t __a)
{
	int8_t __least = __a[0];

	for (unsigned __i = 1; __i < 16; __i++)
		__least = __a[__i] < __least ? __a[__i] : __least;
	return __least;
}

static inline poly128_t vmull_p64(poly64_t __a, poly64_t __b)
{
	poly128_t __product = 0;

	for (unsigned __i = 0; __i < 64; __i++)
		__product ^= __b >> __i & 1 ? (poly128_t)__a << __i : 0;
	return __product;
}
static inline poly128_t vmull_high_p64(poly64x2_t __a, poly64x2_t __b)
{
	return vmull_p64(__a[1], __b[1]);
}
#endif

/* A product without carries. */
static inline uint8_t __kjit_polynomial_product(uint8_t __a, uint8_t __b)
{
	return __b ? (__b & 1) * __a ^ __kjit_polynomial_product(__a << 1, __b >> 1) : 0;
}
__kjit_neon(poly8x16_t, vmulq_p8, (poly8x16_t __a, poly8x16_t __b),
	    __kjit_polynomial_product(__a[__i], __b[__i]))

static inline void vst1q_u8(uint8_t *__to, uint8x16_t __a) { __builtin_memcpy(__to, &__a, 16); }
static inline void vst1q_u64(uint64_t *__to, uint64x2_t __a) { __builtin_memcpy(__to, &__a, 16); }
