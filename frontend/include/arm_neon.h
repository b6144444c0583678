/* The NEON intrinsics that Linux's RAID and AEGIS code use, in plain vectors. */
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

#ifdef __aarch64__
__kjit_neon(uint8x16_t, vqtbl1q_u8, (uint8x16_t __table, uint8x16_t __at),
	    __at[__i] < 16 ? __table[__at[__i]] : 0)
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
