/* Deflates and inflates a megabyte of text at three levels. */
#include "corpus.h"
#include "zlib.h"

#define SIZE (1 << 20)

u64 bench(unsigned rounds)
{
	unsigned char *text = rounds ? corpus(SIZE) : 0, *packed = malloc(2 * SIZE), *back = malloc(SIZE);
	u64 sum = 0;

	while (rounds--) {
		uLongf length = 2 * SIZE, size = SIZE;

		if (compress2(packed, &length, text, SIZE, 1 + rounds % 3 * 3) != Z_OK ||
		    uncompress(back, &size, packed, length) != Z_OK || memcmp(text, back, SIZE))
			abort();
		sum = mix(sum, crc32(0, packed, length));
	}
	return sum;
}
