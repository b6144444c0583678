/* Packets through a ring buffer: packed headers, byte swaps and a ones' complement checksum. */
#include "../../tests/cases/workloads/common.h"

struct header { u8 version : 4, words : 4; u8 ttl; u16 length; u32 source, target; u16 check; } __attribute__((packed));
struct ring { u32 in, out, mask; u8 *data; };

static u8 storage[4096];
struct ring queue = { 0, 0, sizeof(storage) - 1, storage };

static inline u16 swap16(u16 x) { return x << 8 | x >> 8; }
static inline u32 swap32(u32 x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
static inline u32 get_le32(const u8 *p) { return p[0] | p[1] << 8 | p[2] << 16 | (u32)p[3] << 24; }

static void put(struct ring *ring, const u8 *from, u32 length)
{
	while (length--)
		ring->data[ring->in++ & ring->mask] = *from++;
}

static void get(struct ring *ring, u8 *to, u32 length)
{
	for (u32 i = 0; i < length; i++)
		to[i] = ring->data[(ring->out + i) & ring->mask];
	ring->out += length;
}

static u16 checksum(const u8 *data, int length)
{
	u64 sum = 0;

	for (; length >= 4; length -= 4, data += 4)
		sum += get_le32(data);
	while (length-- > 0)
		sum += *data++;
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return ~sum;
}

u64 bench(u32 rounds)
{
	u8 sent[160] = { 0 }, received[160];
	u32 seed = 14;
	u64 sum = 0;

	while (rounds--) {
		struct header *header = (struct header *)sent;
		u32 length = 96 + (rounds >> 6 & 63);

		*header = (struct header){ 4, 5, 64, swap16(length), swap32(next_random(&seed)), swap32(rounds) };
		sent[20 + (rounds & 63)] = seed;
		header->check = checksum(sent, length);
		put(&queue, sent, length);
		get(&queue, received, length);
		header = (struct header *)received;
		if (header->version == 4 && --header->ttl)
			sum = mix(sum, checksum(received, swap16(header->length)) + swap32(header->source));
	}
	return sum;
}
