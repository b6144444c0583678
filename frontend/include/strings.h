/* BSD's functions on bytes and bits. */
#pragma once

#include <string.h>

int bcmp(const void *, const void *, size_t);
void bcopy(const void *, void *, size_t);
void bzero(void *, size_t);
int (ffs)(int);
