// Each intrinsic that only AArch64 has. The sum is the one that gcc's own header gives there.
#include <stdint.h>
#include <stdio.h>
// kjit runs no AArch64 code, so the host stands in.
#ifndef __aarch64__
#define __aarch64__ 1
#endif
#include <arm_neon.h>

int main(void)
{
	uint8_t bytes[64];
	unsigned sum = 0;

	for (int i = 0; i < 64; i++)
		bytes[i] = 37 * i + 5;
	uint8x16x4_t table = vld1q_u8_x4(bytes);
	uint8x16_t a = table.val[1], near = a & 31, far = a & 127;
	uint8x16_t b = vqtbl1q_u8(a, near) + vqtbx1q_u8(far, table.val[2], near);

	b ^= vqtbl4q_u8(table, far) + vqtbx4q_u8(b, table, far ^ 64);
	uint64x2_t wide = vreinterpretq_u64_u8(b);
	poly64x2_t factor = vreinterpretq_p64_u64(wide);

	wide += vreinterpretq_u64_p128(vmull_p64(wide[0], 0x8765432187654321));
	wide ^= vreinterpretq_u64_p128(vmull_high_p64(factor, vreinterpretq_p64_u64(wide)));
	vst1q_u8(bytes, (uint8x16_t)wide);
	for (int i = 0; i < 16; i++)
		sum = 31 * sum + bytes[i];
	printf("sum %u\n", sum + vminvq_s8((int8x16_t)wide));
	return 0;
}
