/* The standard string functions, and the kernel's own. */
#pragma once
#include <linux/types.h>
#include <string.h>

ssize_t sized_strscpy(char *to, const char *from, size_t size);
size_t strlcat(char *to, const char *from, size_t size);
char *strsep(char **rest, const char *separators);
char *strim(char *text);
char *skip_spaces(const char *text);
char *strreplace(char *text, char old, char new);
void *memchr_inv(const void *start, int byte, size_t size);
bool sysfs_streq(const char *one, const char *other);
char *kstrdup(const char *text, gfp_t flags);
char *kstrndup(const char *text, size_t limit, gfp_t flags);
void *kmemdup(const void *from, size_t size, gfp_t flags);

/* Without a size, that of the array. */
#define __kjit_strscpy(to, from, size, ...) sized_strscpy(to, from, size)
#define strscpy(to, ...) __kjit_strscpy(to, __VA_ARGS__, sizeof(to))

static inline bool strstarts(const char *text, const char *prefix)
{
	return !strncmp(prefix, text, strlen(prefix));
}
static inline void memzero_explicit(void *start, size_t size) { memset(start, 0, size); }
