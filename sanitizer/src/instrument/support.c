/*
 * What instrumented code calls when its inline test of the shadow fails, and for ranges and frames.
 * It is compiled for the program's target, so that the common cases never cross to the host. The
 * constants are macros from protocol.rs.
 */
typedef unsigned long word;
typedef unsigned char u8;
typedef unsigned long long u64;
typedef word __attribute__((aligned(1))) loose_word;

#define ROUTINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
#define EACH_BYTE(byte) (~0UL / 0xff * (byte))

extern const word __kjit_shadow[];
void __kjit_request(word request, word at, word size, word other);
word __kjit_new_frame(word layout);
void __kjit_used_unset(word note, word at);

/* Where uninitialised bits were last read, for the report of their use. */
static volatile word last_unset;

INLINE word distance(word at)
{
	return __kjit_shadow[at >> GRANULE_BITS & (TABLE_ENTRIES - 1)];
}

INLINE u8 *shadow(word at)
{
	return (u8 *)(at + distance(at));
}

/* Gives the uninitialised bits of a scalar. */
ROUTINE u64 __kjit_check_load(word at, word size)
{
	const u8 *bytes = shadow(at);
	u64 unset = 0;

	if (!distance(at))
		return 0;
	for (word i = size; i--;) {
		if (bytes[i] == FORBIDDEN) {
			__kjit_request(Read, at, size, 0);
			return 0;
		}
		unset = unset << 8 | bytes[i];
	}
	last_unset = at;
	return unset;
}

ROUTINE void __kjit_check_used(word note)
{
	__kjit_used_unset(note, last_unset);
}

ROUTINE void __kjit_check_store(word at, word size, u64 unset)
{
	u8 *bytes = shadow(at);

	if (!distance(at))
		return;
	for (word i = 0; i < size; i++, unset >>= 8) {
		if (bytes[i] == FORBIDDEN)
			return __kjit_request(Write, at, size, 0);
		bytes[i] = (u8)unset == FORBIDDEN ? 0xff : unset;
	}
}

enum state { CLEAN, PARTLY_UNSET, FOR_THE_HOST };

static ROUTINE enum state survey(word at, word size)
{
	const u8 *bytes = shadow(at);
	word seen = 0, forbidden = 0;

	if (size > LONGEST_RANGE)
		return FOR_THE_HOST;
	if (!distance(at))
		return CLEAN;
	/* Nearly every shadow is all zeros, which is quicker to see. */
	for (; size >= 4 * sizeof(word); size -= 4 * sizeof(word), bytes += 4 * sizeof(word)) {
		const loose_word *some = (const loose_word *)bytes;

		if (some[0] | some[1] | some[2] | some[3])
			break;
	}
	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		word some = *(const loose_word *)bytes, other = some ^ EACH_BYTE(FORBIDDEN);

		seen |= some;
		/* Only a zero byte borrows without having had its top bit. */
		forbidden |= (other - EACH_BYTE(1)) & ~other & EACH_BYTE(0x80);
	}
	for (; size; size--, bytes++) {
		seen |= *bytes;
		forbidden |= *bytes == FORBIDDEN;
	}
	return forbidden ? FOR_THE_HOST : seen ? PARTLY_UNSET : CLEAN;
}

ROUTINE void __kjit_check_read(word at, word size)
{
	if (survey(at, size) == FOR_THE_HOST)
		__kjit_request(Read, at, size, 0);
}

ROUTINE void __kjit_check_fill(word at, word size, word unset)
{
	enum state state = survey(at, size);

	if (state == FOR_THE_HOST)
		__kjit_request(unset ? WriteUnset : Write, at, size, 0);
	else if ((state != CLEAN || unset) && distance(at))
		__builtin_memset(shadow(at), unset ? 0xff : 0, size);
}

ROUTINE void __kjit_check_copy(word to, word size, word from)
{
	enum state state = survey(from, size);

	if (state == CLEAN)
		__kjit_check_fill(to, size, 0);
	else if (state == FOR_THE_HOST || survey(to, size) == FOR_THE_HOST ||
		 to - from < size || from - to < size)
		__kjit_request(Copy, to, size, from);
	else if (distance(to))
		__builtin_memcpy(shadow(to), shadow(from), size);
}

ROUTINE void __kjit_check_compare(word one, word size, word other)
{
	if (survey(one, size) != CLEAN || survey(other, size) != CLEAN)
		__kjit_request(Compare, one, size, other);
}

/*
 * The frames of one function that no call is using, linked through their first words. A frame stays
 * forbidden until its own function runs again, which is what catches a use after return.
 */
struct pool {
	word layout, size, idle_shadow;
	volatile word is_busy, first;
	u8 shadow[];
};

/* A thread that finds the pool busy goes to the host instead, so none ever waits. */
INLINE int claim(struct pool *pool)
{
#if INTERPRETED
	/* Threads change only at a call or a backward jump. */
	word was_busy = pool->is_busy;

	pool->is_busy = 1;
	return !was_busy;
#else
	return !__sync_lock_test_and_set(&pool->is_busy, 1);
#endif
}

ROUTINE word __kjit_check_enter(struct pool *pool)
{
	word frame = 0;

	if (claim(pool)) {
		frame = pool->first;
		if (frame)
			pool->first = *(volatile word *)frame;
		pool->is_busy = 0;
	}
	if (!frame)
		frame = __kjit_new_frame(pool->layout);
	__builtin_memcpy(shadow(frame), pool->shadow, pool->size);
	return frame;
}

ROUTINE void __kjit_check_leave(struct pool *pool, word frame)
{
	__builtin_memset(shadow(frame), pool->idle_shadow, pool->size);
	if (!claim(pool))
		return __kjit_request(Release, frame, 0, pool->layout);
	*(volatile word *)frame = pool->first;
	pool->first = frame;
	pool->is_busy = 0;
}
