/* Compresses and decompresses a megabyte of text at four levels. */
#include "corpus.h"
#include "zstd.h"

#define SIZE (1 << 20)

u64 bench(unsigned rounds)
{
	unsigned char *text = rounds ? corpus(SIZE) : 0, *packed = malloc(2 * SIZE), *back = malloc(SIZE);
	u64 sum = 0;

	while (rounds--) {
		size_t length = ZSTD_compress(packed, 2 * SIZE, text, SIZE, 1 + rounds % 4 * 2);

		if (ZSTD_isError(length) || ZSTD_decompress(back, SIZE, packed, length) != SIZE ||
		    memcmp(text, back, SIZE))
			abort();
		sum = mix(mix(sum, length), packed[length / 2]);
	}
	return sum;
}
