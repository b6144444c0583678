/* What the programs' drivers share: a checksum, and text with the repeats of real text. */
#include <stdlib.h>
#include <string.h>

typedef unsigned long long u64;

static u64 mix(u64 sum, u64 value)
{
	return (sum ^ value) * 0x100000001b3ULL;
}

static unsigned next_random(unsigned *state)
{
	*state = *state * 1664525 + 1013904223;
	return *state >> 16; /* The low bits soon repeat. */
}

static unsigned char *corpus(size_t size)
{
	unsigned char *text = malloc(size + 16);
	unsigned choice = 1;

	for (size_t at = 0; at < size; text[at++] = ' ') {
		/* The product makes some words much more common than others. */
		unsigned first = next_random(&choice) % 64;
		unsigned word = first * (next_random(&choice) % 64);

		for (int letters = 2 + word % 8; letters--;)
			text[at++] = 'a' + next_random(&word) % 26;
	}
	return text;
}
