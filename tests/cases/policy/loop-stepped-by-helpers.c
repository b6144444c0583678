/* The loop has no 64-bit operation of its own until its helpers are inlined. */
typedef long long s64;

static inline s64 advance(s64 at) { return at + 12; }
static inline int before(s64 at, s64 end) { return at < end; }

s64 scan(s64 at, int end)
{
	while (before(at, end)) /* HERE */
		at = advance(at);
	return at;
}
