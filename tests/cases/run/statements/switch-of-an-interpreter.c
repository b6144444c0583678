// run: plain(12) == -5043
// run: topmost(12) == -5043
// run: negative(12) == -5043
// run: wide(12) == -5043
/* An interpreter's loop, whose values the back end steers into registers round calls. */
__attribute__((noinline)) static long stir(long a, int b) { return a * 7 + b; }

#define TWO(n) case n: sum += *at; break; case n + 1: other = stir(other, sum) % 1009 ^ count; break;
#define MACHINE(name, type, base) \
	int name(int count) \
	{ \
		static const signed char program[] = { 3, 16, 0, 17, -1, 9, 15, 18, 16, 4, 40, 7 }; \
		volatile type bias = base; \
		int sum = 1, other = 2; \
		for (const signed char *at = program; count--; at++) \
			switch ((type)(*at + bias)) { \
			TWO(base) TWO(base + 2) TWO(base + 4) TWO(base + 6) \
			TWO(base + 8) TWO(base + 10) TWO(base + 12) TWO(base + 14) \
			default: sum = sum * 3 - other; \
			} \
		return sum * 5 + other; \
	}

/* The program has the value just past the last case, which takes a way of its own to the default. */
MACHINE(plain, int, 0)
MACHINE(topmost, unsigned char, 240)
MACHINE(negative, int, -16)
MACHINE(wide, long long, 0xfffffff8ll)
