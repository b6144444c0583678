/* The ranges of the integer types. */
#pragma once
#include <limits.h>
#include <linux/types.h>

#define U8_MAX ((u8)0xff)
#define U16_MAX ((u16)0xffff)
#define U32_MAX 0xffffffffU
#define U64_MAX 0xffffffffffffffffULL
#define S8_MAX ((s8)0x7f)
#define S16_MAX ((s16)0x7fff)
#define S32_MAX 0x7fffffff
#define S64_MAX 0x7fffffffffffffffLL
#define S8_MIN ((s8)~S8_MAX)
#define S16_MIN ((s16)~S16_MAX)
#define S32_MIN (~S32_MAX)
#define S64_MIN (~S64_MAX)
#ifndef SIZE_MAX
#define SIZE_MAX __SIZE_MAX__
#endif
