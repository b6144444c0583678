/* Each function gives the line of its first failed check. */
// run: strings() == 0
// run: numbers() == 0
// run: sorting() == 0
// run: heap() == 0
// run: maths() == 0
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) if (!(condition)) return __LINE__

int strings(void)
{
	char text[16] = "xxxxxxxx";

	CHECK(strncpy(text, "ab", 4) == text && !memcmp(text, "ab\0\0x", 5));
	CHECK(!strcmp(strncat(strcat(text, ",,c"), ",def", 2), "ab,,c,d") && strlen(text) == 7);
	CHECK(strcmp(text, "ab") > 0 && strcmp(text, "\xff") < 0 && !strncmp(text, "abz", 2));
	CHECK(strchr(text, ',') == text + 2 && strrchr(text, ',') == text + 5 && strchr(text, 0) == text + 7);
	CHECK(strstr(text, "c,") == text + 4 && !strstr(text, "z") && memchr(text, 'd', 7) && !memchr(text, 'd', 6));
	CHECK(strspn(text, "ba") == 2 && strcspn(text, "c") == 4 && strpbrk(text, "dc") == text + 4);
	CHECK(!strcmp(strtok(text, ","), "ab") && *strtok(NULL, ",") == 'c' && *strtok(NULL, ",") == 'd');
	CHECK(!strtok(NULL, ",") && isspace('\v') && !isalpha(EOF) && toupper('q') == 'Q' && tolower(EOF) == EOF);
	return 0;
}

int numbers(void)
{
	char *end, word[8];
	int count, used;
	long long wide;

	CHECK(strtol(" -0x1fz", &end, 0) == -31 && *end == 'z' && strtol("0x", &end, 16) == 0 && *end == 'x');
	CHECK(strtol("99999999999999999999", NULL, 10) == LONG_MAX && strtoul("-1", NULL, 10) == ULONG_MAX);
	CHECK(strtoll("-9223372036854775809", NULL, 10) == LLONG_MIN && strtol("017", NULL, 0) == 15 && atoi("12a") == 12);
	CHECK(div(-7, 2).rem == -1 && !strcmp(strerror(22), "Invalid argument"));
	CHECK(strtod("2.5e1e", &end) == 25 && *end == 'e');
	CHECK(sscanf("12: ff0000000000 abc-", "%d: %llx %7[a-c]%n", &count, &wide, word, &used) == 3);
	CHECK(count == 12 && wide == 0xff0000000000 && !strcmp(word, "abc") && used == 20 && sscanf("", "%d", &used) == EOF);
	return 0;
}

static int compare(const void *a, const void *b)
{
	return *(const short *)a - *(const short *)b;
}

int sorting(void)
{
	short values[37], key = 20;

	for (int i = 0; i < 37; i++)
		values[i] = i * 11 % 37;
	qsort(values, 37, sizeof(short), compare);
	for (int i = 0; i < 37; i++)
		CHECK(values[i] == i);
	CHECK(bsearch(&key, values, 37, sizeof(short), compare) == values + 20);
	CHECK(!bsearch(&key, values, 20, sizeof(short), compare));
	return 0;
}

int heap(void)
{
	char *text = realloc(strdup("grown"), 100000);
	volatile size_t half = (size_t)-1 / 2;

	CHECK(!strcmp(text, "grown") && !calloc(half, 4));
	free(text);
	free(NULL);
	return 0;
}

int maths(void)
{
	volatile double two = 2;
	double whole;
	int exponent;

	CHECK(pow(two, 10) == 1024 && sqrtf(two * 8) == 4 && floor(-two / 4) == -1 && fmod(7, two) == 1);
	CHECK(frexp(two * 3, &exponent) == 0.75 && exponent == 3 && ldexp(two, -2) == 0.5);
	CHECK(modf(two + 0.25, &whole) == 0.25 && whole == 2);
	return 0;
}
