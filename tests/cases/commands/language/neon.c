// Each intrinsic once. The sum is the one that gcc's own header gives on an ARM processor.
#include <arm_neon.h>
#include <stdio.h>

int main(void)
{
	uint8_t bytes[16];
	uint64_t words[2] = { 0x0123456789abcdef, 77 };
	unsigned sum = 0;

	for (int i = 0; i < 16; i++)
		bytes[i] = 37 * i + 5;
	uint8x16_t a = vld1q_u8(bytes), index = vandq_u8(a, vdupq_n_u8(31));
	uint8x8x2_t table = { { vget_low_u8(a), vget_high_u8(a) } };
	uint8x16_t b = vcombine_u8(vtbl2_u8(table, vget_low_u8(index)), vget_high_u8(index));

	b = veorq_u8(vshlq_n_u8(b, 1), vshrq_n_u8(a, 3));
	b = veorq_u8(b, (uint8x16_t)vshrq_n_s8((int8x16_t)a, 7));
	b = (uint8x16_t)vmulq_p8((poly8x16_t)b, (poly8x16_t)a);
	b ^= vcombine_u8(vtbx2_u8(vget_low_u8(b), table, vget_high_u8(index)), vget_low_u8(b));
	b ^= (uint8x16_t)vrev32q_u16((uint16x8_t)a) ^ vceqq_u8(index, vdupq_n_u8(10));
	int8x8_t least = vpmin_s8(vget_low_s8((int8x16_t)a), vget_high_s8((int8x16_t)b));

	b += (uint8x16_t)vcombine_u64((uint64x1_t)least, vmov_n_u64(vget_lane_s8(least, 5)));
	b ^= (uint8x16_t)vextq_u64(vreinterpretq_u64_u8(a), (uint64x2_t)b, 1);
	b += (uint8x16_t)vextq_u64((uint64x2_t)b, vreinterpretq_u64_u8(a), 0);
	words[1] += vgetq_lane_u64((uint64x2_t)b, 1);
	vst1q_u8(bytes, b);
	vst1q_u64(words, veorq_u64(vld1q_u64(words), (uint64x2_t)b));
	for (int i = 0; i < 16; i++)
		sum = 31 * sum + bytes[i] + (words[i % 2] >> 3 * i & 0xff);
	printf("sum %u\n", sum);
	return 0;
}
