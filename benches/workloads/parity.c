/* Disk parity over a Galois field, a binary search of extents, and a small matrix product. */
#include "../../tests/cases/workloads/common.h"

#define DISKS 6
#define WORDS 256

static u32 stripes[DISKS + 2][WORDS], starts[1024];
static s32 left[16][16], right[16][16], product[16][16];
int disks = DISKS;

static void syndrome(int count, u32 words, u32 **data)
{
	for (u32 at = 0; at < words; at++) {
		u32 p = data[count - 1][at], q = p;

		for (int disk = count - 2; disk >= 0; disk--) {
			u32 high = q & 0x80808080;

			p ^= data[disk][at];
			q = (q << 1 & 0xfefefefe) ^ (((high << 1) - (high >> 7)) & 0x1d1d1d1d) ^ data[disk][at];
		}
		data[count][at] = p;
		data[count + 1][at] = q;
	}
}

static int search(const u32 *sorted, int count, u32 key)
{
	int low = 0, high = count - 1;

	while (low < high) {
		int middle = (low + high + 1) / 2;

		if (sorted[middle] <= key)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

static void multiply(void)
{
	for (int i = 0; i < 16; i++)
		for (int j = 0; j < 16; j++) {
			product[i][j] = 0;
			for (int k = 0; k < 16; k++)
				product[i][j] += left[i][k] * right[k][j];
		}
}

u64 bench(u32 rounds)
{
	u32 *data[DISKS + 2], seed = 16;
	u64 sum = 0;

	for (int i = 0; i < DISKS + 2; i++)
		data[i] = stripes[i];
	for (u32 i = 0; i < ARRAY_SIZE(starts); i++)
		starts[i] = i << 22;
	while (rounds--) {
		stripes[rounds % DISKS][rounds % WORDS] = next_random(&seed);
		syndrome(disks, WORDS, data);
		for (int i = 0; i < 64; i++)
			sum += search(starts, ARRAY_SIZE(starts), next_random(&seed));
		left[rounds & 15][rounds >> 4 & 15] = seed & 255;
		right[rounds >> 4 & 15][rounds & 15] = seed >> 24;
		multiply();
		sum = mix(sum, stripes[DISKS + 1][rounds % WORDS] + product[rounds & 15][3]);
	}
	return sum;
}
