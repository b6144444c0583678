/* Formats and parses "name=value," lists: character classes, string compares and decimal conversion. */
#include "../../tests/cases/workloads/common.h"

static const char *const names[] = { "uid", "gid", "umask", "blocksize", "commit", "stripe", "journal_dev", "barrier" };
static char text[8192];

static inline int is_digit(int c) { return c >= '0' && c <= '9'; }
static inline int is_name(int c) { return (c >= 'a' && c <= 'z') || c == '_'; }

static char *put_number(char *to, u32 value)
{
	char digits[10];
	int count = 0;

	do
		digits[count++] = '0' + value % 10;
	while (value /= 10);
	while (count)
		*to++ = digits[--count];
	return to;
}

static int matches(const char *name, const char *word, unsigned long length)
{
	while (length && *name == *word)
		name++, word++, length--;
	return !length && !*name;
}

static u64 parse(const char *at)
{
	u64 sum = 0;

	while (*at) {
		const char *word = at;
		u32 which = 0, value = 0;

		while (is_name(*at))
			at++;
		while (which < ARRAY_SIZE(names) && !matches(names[which], word, at - word))
			which++;
		if (*at++ != '=')
			return 0;
		while (is_digit(*at))
			value = value * 10 + *at++ - '0';
		switch (which) {
		case 0: case 1: sum += value & 0xffff; break;
		case 2: sum ^= value & 0777; break;
		case 3: sum += value >> 9; break;
		default: sum = mix(sum, value);
		}
		at += *at == ',';
	}
	return sum;
}

u64 bench(u32 rounds)
{
	u64 sum = 0;

	while (rounds--) {
		u32 seed = 13 + rounds % 4;
		char *to = text;

		while (to < text + sizeof(text) - 32) {
			for (const char *name = names[next_random(&seed) % ARRAY_SIZE(names)]; *name;)
				*to++ = *name++;
			*to++ = '=';
			to = put_number(to, next_random(&seed) >> 8);
			*to++ = ',';
		}
		*to = 0;
		sum = mix(sum, parse(text));
	}
	return sum;
}
