#pragma once
#include <stdbool.h>
#define H <stddef.h>
#include_next H
#if defined(true) && (1u << 3) % 5 > -'a' ? __has_include("none.h") : 0x10 / 2 // comment
#error no
#elif __has_attribute(packed) || !__has_builtin(__builtin_trap)
#line 7 "other.c"
#else
#warning /* rare */ u8"\u00e9"
#endif
#pragma push_macro("H")
_Pragma("pop_macro(\"H\")") %: <% %>
