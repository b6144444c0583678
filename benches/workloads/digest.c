/* A compression function with a message schedule, eight rotating registers and big-endian input. */
#include "../../tests/cases/workloads/common.h"

static u8 message[4096];
static u32 keys[64];

static inline u32 ror32(u32 word, unsigned int shift) { return word >> shift | word << (32 - shift); }
static inline u32 get_be32(const u8 *p) { return (u32)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]; }

static void compress(u32 *state, const u8 *input)
{
	u32 w[64], a = state[0], b = state[1], c = state[2], d = state[3];
	u32 e = state[4], f = state[5], g = state[6], h = state[7];
	int i;

	for (i = 0; i < 16; i++)
		w[i] = get_be32(input + 4 * i);
	for (; i < 64; i++)
		w[i] = w[i - 16] + (ror32(w[i - 15], 7) ^ ror32(w[i - 15], 18) ^ w[i - 15] >> 3) +
		       w[i - 7] + (ror32(w[i - 2], 17) ^ ror32(w[i - 2], 19) ^ w[i - 2] >> 10);
	for (i = 0; i < 64; i++) {
		u32 t1 = h + (ror32(e, 6) ^ ror32(e, 11) ^ ror32(e, 25)) + (g ^ (e & (f ^ g))) + keys[i] + w[i];
		u32 t2 = (ror32(a, 2) ^ ror32(a, 13) ^ ror32(a, 22)) + ((a & b) | (c & (a | b)));

		h = g; g = f; f = e; e = d + t1;
		d = c; c = b; b = a; a = t1 + t2;
	}
	state[0] += a; state[1] += b; state[2] += c; state[3] += d;
	state[4] += e; state[5] += f; state[6] += g; state[7] += h;
}

u64 bench(u32 rounds)
{
	u32 seed = 12, state[8] = { 1, 2, 3 };

	for (u32 i = 0; i < ARRAY_SIZE(keys); i++)
		keys[i] = next_random(&seed);
	for (u32 i = 0; i < sizeof(message); i++)
		message[i] = next_random(&seed);
	while (rounds--)
		for (u32 at = 0; at < sizeof(message); at += 64)
			compress(state, message + at);
	return mix(state[0], state[7]);
}
