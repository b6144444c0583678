/* The arithmetic of the `linux/` headers. */
#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <linux/err.h>
#include <linux/gcd.h>
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/lcm.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/overflow.h>

#include "probe.h"

EACH_PAIR(b, DIV_ROUND_UP(a, b))
EACH_PAIR((u32)b, DIV_ROUND_UP_SECTOR_T(a, b))
EACH_PAIR(b, DIV_ROUND_CLOSEST(a, b))
EACH_PAIR(b, roundup(a, b))
EACH_PAIR(b, rounddown(a, b))
EACH_PAIR(b, mult_frac(a, 1000, b))
EACH_PAIR(1, mult_frac(a, b, 7))
EACH_PAIR(1, round_up(a, b))
EACH_PAIR(1, round_down(a, b))
EACH_PAIR(1, ALIGN(a, b))
EACH_PAIR(1, ALIGN_DOWN(a, b))
EACH_PAIR(1, IS_ALIGNED(a, b))
EACH_PAIR((u32)b, DIV_ROUND_DOWN_ULL(a, b))
EACH_PAIR((u32)b, DIV_ROUND_UP_ULL(a, b))
EACH_PAIR((u32)b, DIV_ROUND_CLOSEST_ULL(a, b))
EACH_PAIR((u32)b, DIV_U64_ROUND_UP(a, b))
EACH_PAIR((u32)b, DIV_U64_ROUND_CLOSEST(a, b))
EACH_PAIR((u32)b, DIV_S64_ROUND_CLOSEST(a, b))
EACH_PAIR(b, DIV64_U64_ROUND_UP(a, b))
EACH_PAIR(b, DIV64_U64_ROUND_CLOSEST(a, b))

EACH_ORDERED_PAIR(min(a, b))
EACH_ORDERED_PAIR(max(a, b))
EACH_ORDERED_PAIR(min3(a, b, 5))
EACH_ORDERED_PAIR(max3(5, a, b))
EACH_ORDERED_PAIR(min_not_zero(a, b))
EACH_ORDERED_PAIR(min_t(u8, a, b))
EACH_ORDERED_PAIR(max_t(int, a, b))
EACH_ORDERED_PAIR(clamp(a, b, 100))
EACH_ORDERED_PAIR(clamp(a, 5, b))
EACH_ORDERED_PAIR(clamp_t(u16, a, b, 300))
EACH_ORDERED_PAIR(clamp_val(a, 3, b))
EACH_ORDERED_PAIR(({ swap(a, b); a * 3 + b; }))

EACH_TYPE(1, abs(a))
EACH_TYPE(1, abs_diff(a, (__typeof__(a))7))
EACH_TYPE(1, ilog2(a))
EACH_TYPE(1, order_base_2(a))
EACH_TYPE(1, is_power_of_2(a))
EACH_TYPE((ulong)a - 1 < LONG_MAX, roundup_pow_of_two(a))
EACH_TYPE((ulong)a, rounddown_pow_of_two(a))
EACH_TYPE(1, upper_32_bits(a))
EACH_TYPE(1, lower_32_bits(a))
EACH_TYPE(1, BITS_TO_LONGS(a))
EACH_TYPE(1, BIT_WORD(a))
EACH_TYPE(a >= 0, BIT_MASK(a))
EACH_TYPE(1, FIELD_GET(GENMASK(6, 4), (u32)a))
EACH_TYPE(1, FIELD_PREP(GENMASK_ULL(40, 30), a))
EACH_TYPE(1, FIELD_FIT(0xf0, a))
EACH_TYPE(1, likely(a) + 2 * unlikely(a))

static void division(void)
{
	u32 narrow;
	s32 signed_narrow;
	u64 wide;

	TWO(u64, u64, (u32)b, div_u64(a, b))
	TWO(s64, s64, (u32)b, div_s64(a, b))
	TWO(u64, u64, b, div64_u64(a, b))
	TWO(s64, s64, b, div64_s64(a, b))
	TWO(u64, u64, (ulong)b, div64_ul(a, b))
	TWO(s64, s64, (long)b, div64_long(a, b))
	TWO(u64, u32, b, (wide = div_u64_rem(a, b, &narrow), wide * 5 + narrow))
	TWO(s64, s32, b, (wide = div_s64_rem(a, b, &signed_narrow), wide * 5 + signed_narrow))
	TWO(u64, u64, b, (a = div64_u64_rem(a, b, &wide), a * 5 + wide))
	TWO(u64, u32, b && a / b < 300, (a = iter_div_u64_rem(a, b, &wide), a * 5 + wide))
	TWO(u64, u64, (u32)b, (narrow = do_div(a, b), a * 5 + narrow))
	TWO(u64, u32, b, (narrow = sector_div(a, b), a * 5 + narrow))
	TWO(u64, u32, b, roundup_u64(a, b))
	TWO(u32, u32, 1, mul_u32_u32(a, b))
	THREE(u64, u32, u8, c <= 32, mul_u64_u32_shr(a, b, c))
	THREE(u64, u64, u8, 1, mul_u64_u64_shr(a, b, c & 127))
#ifdef __x86_64__
	/* A quotient that does not fit is a fault here. */
#define FITS ((unsigned __int128)a * b >> 64 < c)
#else
#define FITS c
#endif
	THREE(u64, u64, u64, FITS, mul_u64_u64_div_u64(a, b, c))
	THREE(u64, u32, u32, FITS, mul_u64_u32_div(a, b, c))
	ONE(ulong, 1, int_sqrt(a))
	TWO(u64, u32, 1, int_pow(a, b))
	TWO(ulong, ulong, (u32)a == a && (u32)b == b, gcd(a, b))
	TWO(ulong, ulong, (u32)a == a && (u32)b == b, lcm(a, b))
}

static void bits(void)
{
	TWO(u32, u32, 1, GENMASK(a % BITS_PER_LONG, b % BITS_PER_LONG))
	TWO(u32, u32, 1, GENMASK_ULL(a % 64, b % 64))
	ONE(u32, 1, BIT(a % BITS_PER_LONG))
	ONE(u32, 1, BIT_ULL(a % 64))
	ONE(u8, 1, hweight8(a))
	ONE(u16, 1, hweight16(a))
	ONE(u64, 1, hweight32(a))
	ONE(u64, 1, hweight64(a))
	ONE(u64, 1, hweight_long(a))
	ONE(u64, 1, fls(a))
	ONE(u64, 1, fls64(a))
	ONE(u64, 1, fls_long(a))
	ONE(u32, 1, ffs(a))
	/* Their types differ between architectures. */
	ONE(ulong, a, (int)__ffs(a))
	ONE(ulong, a, (int)__fls(a))
	ONE(ulong, ~a, (int)ffz(a))
	ONE(u64, a, __ffs64(a))
	TWO(u64, u32, 1, rol8(a, b) * 3 + ror8(a, b))
	TWO(u64, u32, 1, rol16(a, b) * 3 + ror16(a, b))
	TWO(u64, u32, 1, rol32(a, b) * 3 + ror32(a, b))
	TWO(u64, u32, 1, rol64(a, b) * 3 + ror64(a, b))
	TWO(u64, u32, 1, sign_extend32(a, b % 32))
	TWO(u64, u32, 1, sign_extend64(a, b % 64))
	ONE(u64, 1, swab16(a) + cpu_to_be16(a) * 3 + be16_to_cpu(a) * 5)
	ONE(u64, 1, swab32(a) + cpu_to_be32(a) * 3 + be32_to_cpu(a) * 5)
	ONE(u64, 1, swab64(a) + cpu_to_be64(a) * 3 + be64_to_cpu(a) * 5)
	ONE(u64, 1, cpu_to_le16(a) * 3 + le16_to_cpu(a))
	ONE(u64, 1, cpu_to_le32(a) * 3 + le32_to_cpu(a))
	ONE(u64, 1, cpu_to_le64(a) * 3 + le64_to_cpu(a))
}

static void sizes_and_errors(void)
{
	struct { int count; short items[]; } *flexible;
	u32 result;

	TWO(s32, u64, 1, (a = check_add_overflow(a, b, &result), a + 2ULL * result))
	TWO(s32, u64, 1, (a = check_sub_overflow(a, b, &result), a + 2ULL * result))
	TWO(s32, u64, 1, (a = check_mul_overflow(a, b, &result), a + 2ULL * result))
	TWO(u64, u64, 1, array_size(a, b))
	TWO(u64, u64, 1, size_add(a, b))
	ONE(u64, 1, struct_size(flexible, items, a))
	ONE(ulong, 1, (ulong)PTR_ALIGN((char *)a, 8))
	ONE(long, 1, IS_ERR_VALUE(a - 4094))
	ONE(long, 1, IS_ERR(ERR_PTR(a - 4094)) + 2 * IS_ERR_OR_NULL(ERR_PTR(a)))
	ONE(long, 1, PTR_ERR(ERR_CAST(ERR_PTR(a))))
	ONE(long, 1, PTR_ERR_OR_ZERO(ERR_PTR(a - 4094)))
}

static void times(void)
{
	TWO(s64, s64, b > 0, ktime_divns(a, b))
	ONE(s64, 1, ktime_to_ns(a))
	ONE(s64, 1, ktime_to_us(a))
	ONE(s64, 1, ktime_to_ms(a))
	TWO(u32, u32, 1, ktime_sub(a, b))
	TWO(ulong, ulong, 1, time_before(a, b) + 2 * time_after(a, b))
#ifdef __x86_64__
	/* This tree has the built-in tick. */
	CONSTANT(HZ)
	ONE(u32, 1, msecs_to_jiffies(a))
	ONE(ulong, 1, jiffies_to_msecs(a))
#endif
}

static void constants(void)
{
	CONSTANT(ilog2(0)) CONSTANT(ilog2(1)) CONSTANT(ilog2(-4)) CONSTANT(ilog2(1ULL << 40))
	CONSTANT(order_base_2(0)) CONSTANT(order_base_2(1)) CONSTANT(order_base_2(9))
	CONSTANT(roundup_pow_of_two(0)) CONSTANT(roundup_pow_of_two(1))
	CONSTANT(roundup_pow_of_two(2)) CONSTANT(roundup_pow_of_two(1025))
	CONSTANT(rounddown_pow_of_two(0)) CONSTANT(rounddown_pow_of_two(1025))
	CONSTANT(hweight8(0x1ff)) CONSTANT(hweight16(0x1ffff)) CONSTANT(hweight32(~0U))
	CONSTANT(hweight64(~0ULL)) CONSTANT(ffs(0)) CONSTANT(ffs(24))
	CONSTANT(GENMASK(31, 0)) CONSTANT(GENMASK_ULL(63, 63)) CONSTANT(DIV_ROUND_UP(9, 4))
	CONSTANT(ALIGN(9, 4)) CONSTANT(cpu_to_be32(0x11223344)) CONSTANT(cpu_to_be16(0x1122))
	CONSTANT(BUILD_BUG_ON_ZERO(0)) VALUE(FIELD_MAX(GENMASK(6, 4)))

	CONSTANT(BITS_PER_BYTE) CONSTANT(BITS_PER_LONG) CONSTANT(BITS_PER_LONG_LONG)
	CONSTANT(BITS_PER_TYPE(short)) CONSTANT(MAX_ERRNO) CONSTANT(MAX_JIFFY_OFFSET)
	CONSTANT(U8_MAX) CONSTANT(U16_MAX) CONSTANT(U32_MAX) CONSTANT(U64_MAX) CONSTANT(SIZE_MAX)
	CONSTANT(S8_MAX) CONSTANT(S16_MAX) CONSTANT(S32_MAX) CONSTANT(S64_MAX)
	CONSTANT(S8_MIN) CONSTANT(S16_MIN) CONSTANT(S32_MIN) CONSTANT(S64_MIN)
	CONSTANT(MSEC_PER_SEC) CONSTANT(USEC_PER_MSEC) CONSTANT(USEC_PER_SEC)
	CONSTANT(NSEC_PER_USEC) CONSTANT(NSEC_PER_MSEC) CONSTANT(NSEC_PER_SEC)

	TYPE(char) TYPE(bool) TYPE(uint) TYPE(ulong) TYPE(ssize_t) TYPE(uintptr_t)
	TYPE(s8) TYPE(__s8) TYPE(int8_t) TYPE(u8) TYPE(__u8) TYPE(uint8_t)
	TYPE(s16) TYPE(__s16) TYPE(int16_t) TYPE(u16) TYPE(__u16) TYPE(uint16_t)
	TYPE(s32) TYPE(__s32) TYPE(int32_t) TYPE(u32) TYPE(__u32) TYPE(uint32_t)
	TYPE(s64) TYPE(__s64) TYPE(int64_t) TYPE(u64) TYPE(__u64) TYPE(uint64_t)
	TYPE(__le16) TYPE(__be16) TYPE(__le32) TYPE(__be32) TYPE(__le64) TYPE(__be64)
	TYPE(umode_t) TYPE(pid_t) TYPE(gfp_t) TYPE(dev_t) TYPE(loff_t) TYPE(ktime_t) TYPE(time64_t)
	TYPE(sector_t) TYPE(blkcnt_t) TYPE(phys_addr_t) TYPE(dma_addr_t) TYPE(resource_size_t)
}

int main(void)
{
	division();
	bits();
	sizes_and_errors();
	times();
	constants();
	return 0;
}
