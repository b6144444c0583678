// run: compares() == 0
// run: copies() == 0
// run: orders("ab", "ac") == 1
// The lengths are constant only once the wrappers are inlined.
void *memcpy(void *, const void *, __SIZE_TYPE__);
void *memset(void *, int, __SIZE_TYPE__);
int memcmp(const void *, const void *, __SIZE_TYPE__);

#define WRAPPER static inline __attribute__((always_inline))
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(6) X(7) X(8) X(13) X(16) X(31) X(32) X(33)

static unsigned char left[40], right[40];

WRAPPER int same(int length) { return !memcmp(left + 1, right + 3, length); }
WRAPPER void *copy(int length) { return memcpy(left + 1, right + 3, length); }
WRAPPER void *fill(int byte, int length) { return memset(right + 3, byte, length); }
WRAPPER int order(const char *a, const char *b, int length) { return memcmp(a, b, length); }

int compares(void)
{
	int wrong = 0;

	for (int at = 0; at < 36; at++) {
		right[3 + at] = 0x80;
#define COMPARE(length) wrong += same(length) != (at >= length);
		EACH(COMPARE)
		right[3 + at] = 0;
	}
	return wrong;
}

static __attribute__((noinline)) int misplaced(int length)
{
	int wrong = 0;

	for (int at = 0; at < 40; at++) {
		wrong += left[at] != (at >= 1 && at < 1 + length ? 0xa5 : 0);
		wrong += right[at] != (at >= 3 && at < 3 + length ? 0xa5 : 0);
		left[at] = right[at] = 0;
	}
	return wrong;
}

int copies(void)
{
	int wrong = 0;

#define COPY(length) \
	wrong += fill(0x1a5, length) != right + 3; \
	wrong += copy(length) != left + 1; \
	wrong += misplaced(length);
	EACH(COPY)
	return wrong;
}

int orders(const char *a, const char *b) { return order(a, b, 2) < 0 && order(b, a, 2) > 0; }
