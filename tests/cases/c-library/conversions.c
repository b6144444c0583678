/*
 * `printf`, `strtod`, `strtol` and `scanf` on their edge cases. It prints the same with kjit's
 * runtime as with glibc. With -DANY_TARGET it leaves out what depends on the target's types.
 */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (int)(sizeof(array) / sizeof(*(array)))
#define LONG_DOUBLE_BYTES (sizeof(long double) > 8 ? 10 : 8)

static void show(const char *format, ...)
{
	char text[6000] = "";
	va_list list;
	int length;

	va_start(list, format);
	errno = ENOENT;
	length = vsnprintf(text, sizeof(text), format, list);
	va_end(list);
	if (length < 0)
		printf("%s: fails with %d\n", format, errno);
	else
		printf("%s: %d [%s]\n", format, length, text);
}

static void dump(const void *object, int size)
{
	while (size--)
		printf("%02x", ((const unsigned char *)object)[size]);
}

static void printing(void)
{
	static const char *const specs[] = {
		"", "#", "+", " ", "9", "-9", "09", ".0", "#.0", ".1", "+012.3", "#.20", "'",
	};
	static const int integers[] = { 0, 8, -300 };
	static const double floats[] = {
		0, -0.0, 0.5, 1.5, 2.5, 0.1, 0.05, 9.9999, 9999999.5, 0.00009999996, 1e23, -DBL_MAX,
		DBL_MIN, DBL_MIN / 3, INFINITY, -NAN,
	};
	char format[64];
	short position;

	for (int spec = 0; spec < COUNT(specs); spec++) {
		const char *it = specs[spec];

		sprintf(format, "%%1$%sd %%1$%su %%1$%so %%1$%sX", it, it, it, it);
		for (int at = 0; at < COUNT(integers); at++)
			show(format, integers[at]);
		sprintf(format, "%%%sf %%%se %%%sG %%%sa", it, it, it, it);
		for (int at = 0; at < COUNT(floats); at++)
			show(format, floats[at], floats[at], floats[at], floats[at]);
		sprintf(format, "%%%ss|%%%ss|%%%sc|%%%sp|%%%sp", it, it, it, it, it);
		show(format, "text", NULL, 'c', (void *)0x1f, NULL);
		sprintf(format, "%%%sls|%%%slc|%%%sm|%%%s%%", it, it, it[0] == '#' ? "" : it, it);
		show(format, L"wide", L'w');
	}
	show("%hhd %hu %lld %jd %zd %td", 200, -1, INT64_MIN, (intmax_t)-1, (size_t)5, (ptrdiff_t)-6);
	show("%3$s %2$lld %1$d %4$.1f %3$.1s", 1, 2LL << 32, "three", 4.0);
	show("%2$*1$d|%2$-*1$d|%4$.*3$f", 5, 42, 2, 3.14159);
	show("%*d|%.*d|%.*s|%.2000000s", -4, 1, -1, 0, -1, "all", "all");
	show("%.1100f", DBL_MIN / (1LL << 52));
	show("%S %C", L"ab", L'c');
	show("%ls", L"caf\xe9");
	show("%.3ls", L"caf\xe9");
	show("%lc", 0x100);
	show("%y %d", 1);
	show("ends in %");
	show("%3000000000d", 1);
	show("abc%hn", &position);
	printf("%d %d\n", position, snprintf(NULL, 0, "%1100000d", 1));
#ifndef ANY_TARGET
	static const long double wide[] = { 0, 1, 0.1L, 15.99L, LDBL_MAX, LDBL_MIN / 8, INFINITY };

	for (int at = 0; at < COUNT(wide); at++)
		show("%2$.25Lg %2$La %2$.1La %2$.0Lf %1$d %2$lle", at, wide[at]);
	show("%ld %lx %p", -1L, -1L, (void *)-1);
#endif
}

static const char *const numbers[] = {
	"", " \t\v1", "+", "-0", "- 1", ".", ".5", "5.", "1.e2", "1E-2x", "007", "089", "0x1f", "-0X1F",
	"0x1.8p1", "0x.8", "0x1p-1074", "0x1p-1075", "0x1.8p-1074", "0x1.fffffffffffff8p1023",
	"0x1.000001000000000000001p0", "1.00000005960464477539062500001", "9007199254740993",
	"1e999", "-1e-999", "1e-310", "1e39", "1e-46", "0e99999999999", "1e99999999999", "1e4000",
	"inf", "-INFINITY", "nan", "-NaN", "2147483648", "-2147483649", "4294967296",
	"-9223372036854775809", "18446744073709551615", "-18446744073709551616", "(nil)",
	"0.0000000000000000000000000000000000000000000000000000000000000000000000000000012345e78",
	/* The rest start as a longer number would, where versions of glibc's `scanf` differ. */
	"1e", "1e+", "1e +2", "0x", "0xg", "0x.p1", "0x1p", "infinite", "nan(0x12)", "nan(", "nan()",
};
#define WHOLE_NUMBERS (COUNT(numbers) - 11)

#define CONVERT(type, size, call) \
	{ \
		char *end = (char *)text; \
		type value = (errno = 0, call); \
		int error = errno; \
		printf(" "); \
		dump(&value, size); \
		printf(":%d:%d", (int)(end - text), error); \
	}

static void converting(const char *text)
{
	printf("[%s]", text);
	CONVERT(float, 4, strtof(text, &end))
	CONVERT(double, 8, strtod(text, &end))
	CONVERT(long long, 8, strtoll(text, &end, 0))
	CONVERT(long long, 8, strtoull(text, &end, 16))
	CONVERT(long long, 8, strtoll(text, &end, 1))
#ifndef ANY_TARGET
	CONVERT(long double, LONG_DOUBLE_BYTES, strtold(text, &end))
	CONVERT(long, sizeof(long), strtol(text, &end, 10))
	CONVERT(long, sizeof(long), strtoul(text, &end, 36))
	printf(" %d %ld", atoi(text), atol(text));
#endif
	printf("\n");
}

/* The format has one conversion and then `%n`. */
static void scan(const char *text, const char *format)
{
	union { long double aligned; unsigned char bytes[512]; } value = { .bytes = { 0 } };
	int used = -1, count;

	memset(value.bytes, 0x55, 10);
	count = sscanf(text, format, &value, &used);
	printf(" %d:%d:", count, used);
	dump(&value, 10);
}

static void scanning(void)
{
	static const char *const numeric[] = {
		"%lld%n", "%lli%n", "%llx%n", "%llo%n", "%2hhd%n", "%f%n", "%lA%n", "%1$lG%2$n",
#ifndef ANY_TARGET
		"%d%n", "%u%n", "%hi%n", "%zu%n", "%p%n", "%Lf%n",
#endif
	};
	static const char *const textual[] = {
		"%s%n", "%2s%n", "%c%n", " %c%n", "%2c%n", "%[a-c]%n", "%[^]b]%n", "%[c-a]%n", "%[a-]%n",
		"%2[^\n]%n", "%ls%n", "%lc%n", "%*s %s%n", "a%c%n", "%%%s%n", "%s %n",
	};
	static const char *const texts[] = { "", "  ", "ab c", " %a", "-a]", "c" };
	char *copy = NULL, word[8] = "";
	int first = 0, second = 0;

	for (int at = 0; at < WHOLE_NUMBERS; at++) {
		printf("[%s]", numbers[at]);
		for (int format = 0; format < COUNT(numeric); format++)
			scan(numbers[at], numeric[format]);
		printf("\n");
	}
	for (int format = 0; format < COUNT(textual); format++) {
		printf("%s", textual[format]);
		for (int at = 0; at < COUNT(texts); at++)
			scan(texts[at], textual[format]);
		printf("\n");
	}
	printf("%d", sscanf("new 1 2", "%3$ms %2$d %1$d", &first, &second, &copy));
	printf(" %s %d %d\n", copy, first, second);
	free(copy);

	/* A number that lies across the end of a stream's buffer. */
	FILE *file = tmpfile();

	fprintf(file, "%4098d,rest", 123456);
	rewind(file);
	printf("%d", fscanf(file, "%d", &first));
	printf(" %d %c", first, getc(file));
	printf(" %d", fscanf(file, "%7s %d", word, &second));
	printf(" %s %d\n", word, fscanf(file, "%d", &second));
}

int main(void)
{
	printing();
	for (int at = 0; at < COUNT(numbers); at++)
		converting(numbers[at]);
	scanning();
	return 0;
}
