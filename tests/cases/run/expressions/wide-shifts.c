// targets: 64-bit
// run: mismatches(0x7123456789abcdef, 0x7edcba9876543211) == 0
// run: mismatches(-0x7123456789abcdef, -3) == 0
// A shift by a constant is made in halves, and must agree with one by a variable.
#define ONE(n) \
	count = (n); \
	wrong += (x << (n) != x << count) + (x >> (n) != x >> count) + ((__int128)x >> (n) != (__int128)x >> count);
#define FOUR(n) ONE(n) ONE(n + 1) ONE(n + 2) ONE(n + 3)
#define SIXTEEN(n) FOUR(n) FOUR(n + 4) FOUR(n + 8) FOUR(n + 12)
#define SIXTY_FOUR(n) SIXTEEN(n) SIXTEEN(n + 16) SIXTEEN(n + 32) SIXTEEN(n + 48)

int mismatches(long high, long low)
{
	unsigned __int128 x = (unsigned __int128)high << 64 | (unsigned long)low;
	volatile int count;
	int wrong = 0;

	SIXTY_FOUR(0) SIXTY_FOUR(64)
	return wrong;
}
