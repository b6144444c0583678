/* Memory, numbers from text, sorting, and the end of the program. */
#pragma once

#include <alloca.h>

typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

void *malloc(size_t);
void *calloc(size_t, size_t);
void *realloc(void *, size_t);
void *aligned_alloc(size_t, size_t);
int posix_memalign(void **, size_t, size_t);
void free(void *);

__attribute__((__noreturn__)) void abort(void);
__attribute__((__noreturn__)) void exit(int);
__attribute__((__noreturn__)) void _Exit(int);
int atexit(void (*)(void));
char *getenv(const char *);
int system(const char *);

int atoi(const char *);
long atol(const char *);
long long atoll(const char *);
double atof(const char *);
long strtol(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
float strtof(const char *, char **);
double strtod(const char *, char **);
void __kjit_strtold(const char *, char **, long double *);
static __inline__ long double strtold(const char *__text, char **__end)
{
	long double __value = 0;

	__kjit_strtold(__text, __end, &__value);
	return __value;
}

/* <linux/math.h> has a macro of this name. */
int (abs)(int);
long labs(long);
long long llabs(long long);
static __inline__ div_t div(int __a, int __b) { return (div_t){ __a / __b, __a % __b }; }
static __inline__ ldiv_t ldiv(long __a, long __b) { return (ldiv_t){ __a / __b, __a % __b }; }
static __inline__ lldiv_t lldiv(long long __a, long long __b)
{
	return (lldiv_t){__a / __b, __a % __b};
}

int rand(void);
void srand(unsigned int);
long random(void);
void srandom(unsigned int);

void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
