/* gcc works out a short comparison itself, unless it is told that `memcmp` may be another's. */
int memcmp(const void *, const void *, __SIZE_TYPE__);

int same(const char *a, const char *b) { return memcmp(a, b, 4) == 0; }
