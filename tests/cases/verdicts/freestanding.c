#include "common.h"
// flags: -ffreestanding
void f3(u64 a, u8 *p) { for (; a >= 1000; a -= 1000) *p++ = 5; } // fails: none
u8 T4[99], U4[99]; void f4(u64 a) { u8 *p = T4, *q = U4; for (; a >= 1000; a -= 1000) *p++ = *q++; } // fails: none
void f5(s64 a, u8 *p) { for (; a > 0; a -= 1000) *p++ = 5; } // fails: none
u64 f6(u64 v) { while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
