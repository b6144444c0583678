#include "common.h"

u64 f3(u64 v) { while (v > 1000) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f4(u64 v) { while (v >= 1000) v -= 7; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f5(u64 v) { while (v >= 7) v -= 1000; return v; } // fails: none
u64 f6(u64 v) { while (v > 0) v -= 1000; return v; } // fails: none
u64 f7(u64 v) { u64 n = 0; while (v != 0) v -= 1000, n++; return n; } // fails: none
u64 f8(u64 v) { u64 n = 0; while (v != 0) v -= 7, n++; return n; } // fails: none
u64 f9(u64 v, u64 e) { u64 n = 0; while (v != e) v += 12, n++; return n; } // fails: none
u64 f10(u64 v) { u64 n = 0; while (v >= 1000) v -= 1000, n++; return n; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f11(u64 v, u32 *r) { u32 n = 0; while (v >= 1000) v -= 1000, n++; *r = n; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f12(s64 v) { while (v < 0) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f13(s64 v) { while (v > 0) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f14(s64 v, s64 e) { while (v > e) v -= 1000; return v; } // fails: none
s64 f15(s64 v, s32 e) { while (v > e) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f16(s64 v, s32 e) { while (v >= e) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f17(u64 v, u32 e) { while (v > e) v -= 1000; return v; } // fails: none
u64 f18(u64 v, u32 e) { while (v <= e) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f19(s64 v, s32 e) { while (v <= e) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f20(s64 v, s64 e) { while (v < e) v += 1000; return v; } // fails: none
u64 f21(u64 v, s32 e) { while (v < e) v += 1000; return v; } // fails: none
u64 f22(u32 e) { u64 v = 0; while (v < e) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f23(u16 e) { u64 v = 0; while (v < e) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f24(s32 e) { s64 v = 0; while (v < e) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f25(u32 a, u32 e) { u64 v = a; while (v < e) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f26(u32 a) { u64 v = a; while (v >= 1000) v -= 1000; return v; } // fails: none
s64 f27(s32 a) { s64 v = a; while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
u64 f28(u64 e) { u64 v = 0; while (v < e) v += 1000; return v; } // fails: none
u64 f29(u64 v, u64 e) { if (e > 1ULL << 40) return 0; while (v < e) v += 1000; return v; } // fails: none
u64 f30(u64 v) { while (v < 1000000000000) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f31(u64 v, u64 u) { while (v >= u) v -= u; return v; } // fails: none
u64 f32(u64 v, u32 u) { while (v >= u) v -= u; return v; } // fails: none
u64 f33(u64 v, u32 u) { if (!u) return 0; while (v >= u) v -= u; return v; } // fails: none
u64 f34(u64 v, u32 u) { u |= 1; while (v >= u) v -= u; return v; } // fails: none
s64 f35(s64 v, u32 u) { u |= 1; while (v >= u) v -= u; return v; } // fails: clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f36(s64 v, u32 u) { while (v >= u) v -= u; return v; } // fails: none
s64 f37(s64 v, u32 u) { while (v > 0) v -= u; return v; } // fails: none
s64 f38(s64 v, s32 u) { while (v > 0) v -= u; return v; } // fails: none
s64 f39(s64 v, s32 u) { if (u <= 0) return 0; while (v > 0) v -= u; return v; } // fails: none
s64 f40(s64 v, u32 u) { if (!u) return 0; while (v > 0) v -= u; return v; } // fails: none
s64 f41(s64 v, u32 u) { while (v < 0) v += u; return v; } // fails: clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f42(s64 v, s32 e, u32 u) { while (v < e) v += u; return v; } // fails: clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f43(s64 v, s32 e, s32 u) { while (v < e) v += u; return v; } // fails: none
s64 f44(s64 v, s32 e, s32 u) { if (u <= 0) return 0; while (v < e) v += u; return v; } // fails: clang-19:2sz clang-22:2sz
u64 f45(u64 v, u64 e, u32 u) { while (v < e) v += u; return v; } // fails: none
u64 f46(u64 v, u32 e, u64 u) { while (v < e) v += u; return v; } // fails: none
u64 f47(u64 v, u32 e, u32 u) { while (v <= e) v += u; return v; } // fails: clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f48(u64 v, u32 e, u32 u) { u64 s = 1ULL << (u & 15); while (v < e) v += s; return v; } // fails: none
u64 f49(u64 v, u32 e, u32 u) { u32 n = 0; for (v = 0; v < e; v += u) n++; return n; } // fails: clang-19:z clang-22:z; missed clang-19:z clang-22:z (smallest code)
u64 f50(u64 v, u32 e) { do v += 1000; while (v < e); return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f51(u64 v) { do v -= 1000; while (v >= 1000); return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f52(u64 v) { for (;;) { if (v < 1000) break; v -= 1000; } return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f53(u64 v, u64 e) { while (v + 1000 <= e) v += 1000; return v; } // fails: none
u64 f54(u64 v, u64 e) { while (e - v >= 1000) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f55(u64 v, u32 e) { while (v + 1000 <= e) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f56(u64 v, int m) { int n = 0; while (v >= 1000 && n < m) v -= 1000, n++; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f57(u64 v) { int n = 0; while (v >= 1000 && n < 100) v -= 1000, n++; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f58(u64 v) { int n = 0; while (v >= 1000) { v -= 1000; if (++n == 100) break; } return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f59(u64 v, int *p) { while (v >= 1000) { if (*p++) break; v -= 1000; } return v; } // fails: none
u64 f60(u64 v, int *p) { while (v >= 1000) { if (*p) break; v -= 1000; } return v; } // fails: none
u64 f61(u64 v, int *p) { u32 s = 0; while (v >= 1000) { s += *p++; v -= 1000; } return s; } // fails: none
u64 f62(u64 v, int *p) { u32 s = 0; while (v >= 1000) { s += *p++; v -= 1000; } return s + v; } // fails: none
u64 f63(u64 v, int *p) { while (v >= 1000) { *p++ = 0; v -= 1000; } return 0; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u64 f64(u64 v, int *p) { while (v >= 1000) { *p++ = v; v -= 1000; } return v; } // fails: none
int *f65(u64 v, int *p) { while (v >= 1000) { *p++ = v; v -= 1000; } return p; } // fails: none
void f66(u64 *p) { while (*p >= 1000) *p -= 1000; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
struct T67 { s64 s; s64 n; }; void f67(struct T67 *p) { while (p->n >= 1000000000) { p->n -= 1000000000; p->s++; } } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f68(u64 *p, u32 *q) { while (*p >= 1000) *p -= 1000, ++* q; } // fails: none
void f69(u64 v, u32 *q) { while (v >= 1000) v -= 1000, ++* q; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f70(u64 v) { while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u32 f71(u64 v) { while (v >= 1000) tick(), v -= 1000; return v; } // fails: none
u32 f72(u64 v) { u32 n = 0; while (v >= 1000) tick(), v -= 1000, n += 4; return n; } // fails: none
u32 f73(u64 v) { u32 n = 0; while (v >= 1000) tick(), v -= 1000, n += 3; return n; } // fails: none
u32 f74(u64 v, u32 n) { while (v >= 1000) tick(), v -= 1000, n++; return n; } // fails: none
u32 f75(u64 v, u32 n) { while (v >= 1000) tick(), v -= 1000, n--; return n; } // fails: none
u16 f76(u64 v) { u16 n = 0; while (v >= 1000) tick(), v -= 1000, n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f77(u64 v) { u64 n = 0; while (v >= 1000) tick(), v -= 1000, n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:12s
u32 f78(u64 v) { u32 n = 0; while (v >= 1000) use(v), v -= 1000, n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f79(u64 v) { u32 n = 0; while (v >= 1000) use(n), v -= 1000, n++; return n; } // fails: none
u32 f80(s64 v) { u32 n = 0; while (v > 0) tick(), v -= 1000, n++; return n; } // fails: clang-14:g1 clang-19:2s clang-22:2s
u32 f81(s64 v) { u32 n = 0; while (v >= 1000) tick(), v -= 1000, n++; return n; } // fails: clang-14:g1 clang-19:2s clang-22:2s
u32 f82(s64 v) { u32 n = 0; while (v < 0) tick(), v += 1000, n++; return n; } // fails: none
u32 f83(u64 v) { u32 n = 0; while (v < 100000000000) tick(), v += 1000, n++; return n; } // fails: none
u32 f84(u64 v, u32 e) { u32 n = 0; while (v < e) tick(), v += 1000, n++; return n; } // fails: none
u32 f85(s64 v, s32 e) { u32 n = 0; while (v > e) tick(), v -= 1000, n++; return n; } // fails: none
u32 f86(u32 e) { u32 n = 0; for (u64 v = 0; v < e; v += 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g1; missed clang-22:g (light optimisation)
u32 f87(u32 e) { u32 n = 0; for (u64 v = 64; v < e; v += 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g1; missed clang-22:g (light optimisation)
u32 f88(s32 e) { u32 n = 0; for (s64 v = 0; v < e; v += 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g1; missed clang-22:g (light optimisation)
u32 f89(u32 e) { u32 n = 0; for (s64 v = 0; v <= e; v += 1000) tick(), n++; return n; } // fails: clang-14:z; missed clang-14:z (smallest code)
u32 f90(u64 e) { u32 n = 0; for (u64 v = 0; v < e; v += 1000) tick(), n++; return n; } // fails: none
u32 f91(u32 e, u32 s) { u32 n = 0; for (u64 v = 0; v < e; v += s) tick(), n++; return n; } // fails: none
u32 f92(u32 e, u32 s) { u32 n = 0; s |= 1; for (u64 v = 0; v < e; v += s) tick(), n++; return n; } // fails: clang-19:g12s clang-22:g1; missed clang-22:g (light optimisation)
u32 f93(s64 v, u32 s) { u32 n = 0; s |= 1; for (; v > 0; v -= s) tick(), n++; return n; } // fails: clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f94(u64 v, int *p) { u32 n = 0; while (v >= 1000) { tick(); if (*p) n++; v -= 1000; } return n; } // fails: none
u32 f95(u64 v, int *p) { u32 n = 0; while (v >= 1000) { tick(); if (*p) break; n++; v -= 1000; } return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f96(u64 v, int *p) { u32 n = 0; while (v >= 1000) { tick(); if (*p) return -1; n++; v -= 1000; } return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f97(u64 v, int *p) { u32 n = 0; while (v >= 1000) { tick(); if (*p) return n; n++; v -= 1000; } return -1; } // fails: clang-22:g; missed clang-22:g (light optimisation)
u32 f98(u64 v, volatile int *p) { u32 n = 0; while (v >= 1000) { *p = 1; n++; v -= 1000; } return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f99(u64 v) { u32 n = 0; do { tick(); n++; v -= 1000; } while (v >= 1000); return n; } // fails: none
u32 f100(s64 v) { u32 n = 0; do { tick(); n++; v -= 1000; } while (v > 0); return n; } // fails: none
int f101(u64 v) { u32 n = 0; while (v >= 1000) tick(), v -= 1000, n++; return n > 5; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f102(u32 a) { u64 v = a; u32 n = 0; while (v >= 1000) tick(), v -= 1000, n++; return n; } // fails: clang-14:g12s clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
u64 f103(u64 v) { u64 s = 0; while (v >= 1000) s += v, v -= 1000; return s; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f104(u64 v) { u64 s = 1; while (v >= 1000) s *= 3, v -= 1000; return s; } // fails: none
u64 f105(u64 v) { u32 s = 1; while (v >= 1000) s ^= v, v -= 1000; return s + v; } // fails: none
u64 f106(u32 n) { u64 s = 0; for (u64 i = 0; i < n; i++) s += i * i; return s; } // fails: none
u64 f107(u64 v, int c) { while (v >= 1000) { if (c) tick(); v -= 1000; } return v; } // fails: none
void f108(u64 *p, int n) { for (int i = 0; i < n; i++) { u64 v = p[i]; while (v >= 1000) v -= 1000; p[i] = v; } } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-14:z clang-19:z clang-22:gz (light optimisation, smallest code)
u64 f109(u64 v) { while (v >= 1000) { v -= 1000; if (v & 8) v -= 3; } return v; } // fails: none
int f110(u64 v) { while (v >= 1000) v -= 1000; return v == 0; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
void f111(u64 v) { _Pragma("GCC unroll 4") for (; v >= 1000; v -= 1000) use(v); } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f112(u64 v) { _Pragma("GCC unroll 1") for (; v >= 1000; v -= 1000) use(v); } // fails: none
void f113(u64 v, u32 e) { _Pragma("GCC unroll 4") for (; v < e; v += 1000) use(v); } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f114(u64 v, u32 e) { for (; v < e; v += 1000) use(v); } // fails: none
void f115(u32 e, u8 *p) { for (u64 v = 0; v < e; v += 1000) p[v] = 0; } // fails: none
u64 f116(u64 v) { while (v >= 0x9000000000000001) v -= 0x9000000000000001; return v; } // fails: none
u64 f117(u64 v) { while (v >= 0x100000001000) v -= 0x100000001000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f118(u64 v) { while (v >= 1000) v -= 1000; while (v >= 60) v -= 60; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f119(u64 v) { if (v > 5000) return 0; while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g1 clang-19:g1 clang-22:g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
u64 f120(u64 v) { v &= 0xffffff; while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g1 clang-19:g1 clang-22:g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
u64 f121(u64 v) { v >>= 8; while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f122(u64 v, u64 *e) { while (v < *e) v += 12; return v; } // fails: none
u64 f123(u64 v, u32 *e) { while (v < *e) v += 12; return v; } // fails: clang-14:g12sz clang-19:sz clang-22:sz
u32 f124(u32 *e) { u32 n = 0; for (u64 v = 0; v < *e; v += 12) tick(), n++; return n; } // fails: none
u64 f125(u32 v, u64 e) { while (v < e) v += 12; return v; } // fails: none
u64 f126(u64 v, u64 e) { u32 n = 0; for (u64 a = v; a < v + 100000; a += 12) n++; return n; } // fails: none
u64 f127(u64 v) { while (v >= 1000000000ULL) { asm("" : "+rm"(v)); v -= 1000000000ULL; } return v; } // fails: none
u64 f128(u64 v) { while (v >= 1000) { asm(""); v -= 1000; } return v; } // fails: none
u64 f129(u64 v) { while (!(v < 1000)) v += -1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f130(u64 v) { while (1000 <= v) { v -= 400; v -= 600; } return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f131(u64 v) { while ((v -= 1000) >= 1000); return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f132(s64 v) { while ((v -= 1000) > 0); return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
static inline int g133(u64 a) { return a >= 1000; } static inline u64 h133(u64 a) { return a - 1000; } u64 f133(u64 v) { while (g133(v)) v = h133(v); return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
static void g134(void) { } u64 f134(u64 v) { while (v >= 1000) g134(), v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
static u32 g135(u64 v, u32 n) { return v < 1000 ? n : g135(v - 1000, n + 1); } u32 f135(u64 v) { return g135(v, 0); } // fails: clang-14:2sz clang-19:2sz clang-22:2sz
u32 f136(u64 v) { return v < 1000 ? 0 : 1 + f136(v - 1000); } // fails: clang-14:2sz clang-19:2sz clang-22:2sz; missed clang-14:2sz clang-19:2sz clang-22:2sz (loop shapes)
static u64 T137; u64 f137(u64 v) { T137 = v; while (T137 >= 1000) T137 -= 1000; return T137; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-14:z clang-19:z clang-22:gz (light optimisation, smallest code)
u64 f138(u64 v) { u64 *p = &v; while (*p >= 1000) *p -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f139(u64 v, int n) { while (n--) { while (v >= 1000) v -= 1000; v *= n; } return v; } // fails: clang-14:z clang-19:z clang-22:z; missed clang-14:z clang-19:z clang-22:z (smallest code)
u64 f140(u64 v) { while (v >= 1000) { for (int i = 0; i < 4; i++); v -= 1000; } return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:12sz
u64 f141(u64 v) { while (v >= 1000) { if (v & 1) { v -= 1000; continue; } v -= 1000; } return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f142(u64 v) { u64 last = 0; while (v >= 1000) { last = v; v -= 1000; } return last; } // fails: none
int f143(u64 v) { int any = 0; while (v >= 1000) { any = 1; v -= 1000; } return any; } // fails: clang-22:g; missed clang-22:g (light optimisation)
__attribute__((cold)) u64 f144(u64 v) { while (v >= 3) v -= 3; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f145(u64 v) { while (v >= 1000) v >>= 1; return v; } // fails: none
u64 f146(u64 v, u64 u) { while (v > u) v -= u; return v; } // fails: none
u64 f147(u64 a, u64 b) { while (a != b) if (a > b) a -= b; else b -= a; return a; } // fails: none
u64 f148(u32 n) { u64 s = 0; for (u32 i = 0; i < n; i += 12) s += i; return s; } // fails: none
u64 f149(u32 n) { u64 s = 0; for (u64 i = 0; i < n; i += 12) s += i; return s; } // fails: clang-14:g1z clang-19:z clang-22:z; missed clang-14:g1z clang-19:z clang-22:z (light optimisation, smallest code)
s64 f150(s64 v) { while (v <= -1000) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f151(s64 v, u32 e) { while (v < e) v += 12; return v; } // fails: clang-14:g12sz clang-19:sz clang-22:sz
s64 f152(s64 v, u32 e) { while (v > e) v -= 12; return v; } // fails: clang-14:g12sz clang-19:sz clang-22:sz
u64 f153(u64 v, u32 e) { while (v < (u64)e * 512) v += 12; return v; } // fails: clang-14:g12sz clang-19:sz clang-22:sz
u64 f154(u64 v, u64 e) { e &= 0xffffffffff; while (v < e) v += 12; return v; } // fails: clang-14:g12sz clang-19:sz clang-22:sz
u64 f155(u64 v, u32 e) { while (v >= e + 1000ULL) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f156(u64 v, u32 e, u16 s) { while (v < e) v += s + 1; return v; } // fails: clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
u64 f157(u64 v, u32 e, u32 s) { while (v < e) v += s * 4ULL; return v; } // fails: clang-19:z clang-22:z; missed clang-19:z clang-22:z (smallest code)
u32 f158(u64 v) { u32 n = 0; for (; v >= 1000; v -= 1000) { n++; if (n > 100) tick(); } return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f159(u64 v, int *p) { u32 n = 0; for (; v >= 1000; v -= 1000) { n++; *p += v; } return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
int f160(s64 v, int *p) { int n = 0; while (v >= 1000) { if (p[n]) break; n++; v -= 1000; } return n; } // fails: clang-14:g1; missed clang-14:g1 (light optimisation)
u32 T161; void f161(u64 v) { u32 n = 0; while (v >= 1000) tick(), v -= 1000, n++; T161 = n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f162(u64 v) { u32 n = 1; while (v >= 1000) tick(), v -= 1000, n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f163(u64 v) { u32 n = 0; while (v > 1000) tick(), v -= 1000, n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f164(u64 v) { u32 n = 0; while (v >= 1000) tick(), v -= 7, n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u8 f165(u64 v) { u8 n = 0; while (v >= 1000) tick(), v -= 1000, n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u64 f166(u64 v) { u32 n = 0; while (v >= 1000) tick(), v -= 1000, n++; return n + v; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f167(u32 e) { u32 n = 0; for (u64 v = 0; v + 12 <= e; v += 12) tick(), n++; return n; } // fails: clang-19:s; missed clang-19:s (loop shapes)
u32 f168(u32 e) { u32 n = 0; for (u64 v = 0; v < (u64)e << 9; v += 12) tick(), n++; return n; } // fails: clang-19:s clang-22:s; missed clang-19:s clang-22:s (loop shapes)
u32 f169(u32 e) { u32 n = 0; for (s64 v = e; v > 0; v -= 12) tick(), n++; return n; } // fails: clang-14:g12sz clang-19:z clang-22:z
void f170(u64 v) { _Pragma("GCC unroll 4") for (; v >= 1024; v -= 1024) tick(); } // fails: none
void f171(u64 v, int *p) { _Pragma("GCC unroll 4") for (; v >= 1000; v -= 1000) if (*p++) break; } // fails: none
void f172(u64 a, u32 *p) { for (; a >= 1000; a -= 1000) *p++ = 0x01010101; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f173(u64 a, u32 *p) { for (; a >= 1000; a -= 1000) *p++ = 5; } // fails: none
void f174(u64 a, u8 *p) { for (; a >= 1000; a -= 1000) *p++ = 5; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f175(u64 a, u8 *p, u8 c) { for (; a >= 1000; a -= 1000) *p++ = c; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f176(u64 a, u8 *p) { for (; a >= 12; a -= 12) *p++ = 5; } // fails: gcc-12:sz clang-14:g12s clang-19:s clang-22:s
void f177(u64 a, u8 *p) { for (; a >= 100; a -= 100) *p++ = 5; } // fails: gcc-12:sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f178(u64 a, u8 *p) { for (; a >= 1024; a -= 1024) *p++ = 5; } // fails: none
void f179(u64 a, u8 *p) { for (; a >= 1000; a -= 1000) *p-- = 5; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f180(u64 a, u8 *p) { for (; a >= 1000; a -= 1000, p += 2) *p = 5; } // fails: none
void f181(u64 a, u8 *p) { for (int i = 0; a >= 1000; a -= 1000) p[i++] = 5; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f182(u64 a, u8 *p) { for (u32 i = 0; a >= 1000; a -= 1000) p[i++] = 5; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f183(u64 a, u8 *p, u8 *q) { for (; a >= 1000; a -= 1000) *p++ = *q++; } // fails: none
void f184(u64 a, u8 *restrict p, u8 *restrict q) { for (; a >= 1000; a -= 1000) *p++ = *q++; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s (loop shapes)
u8 T185[99], U185[99]; void f185(u64 a) { u8 *p = T185, *q = U185; for (; a >= 1000; a -= 1000) *p++ = *q++; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u8 T186[99], U186[99]; void f186(u64 a) { for (int i = 0; a >= 1000; a -= 1000, i++) T186[i] = U186[i]; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f187(u64 a, u8 *p) { for (; a >= 1000; a -= 1000, p++) p[0] = p[1]; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f188(u64 a, u8 *p) { for (; a >= 1000; a -= 1000) { *p++ = 5; tick(); } } // fails: none
void f189(u64 a, u8 *p, u8 *q) { for (; a >= 1000; a -= 1000) { *p++ = 5; *q++ = 0; } } // fails: gcc-12:2sz; missed gcc-12:2sz (loop shapes)
void f190(u64 a, u8 *p, int c) { for (; a >= 1000; a -= 1000) { if (a & 8) *p = 5; p++; } } // fails: none
void f191(u64 a, volatile u8 *p) { for (; a >= 1000; a -= 1000) *p++ = 5; } // fails: none
void f192(s64 a, u8 *p) { for (; a > 0; a -= 1000) *p++ = 5; } // fails: gcc-12:2 clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f193(s64 a, u8 *p) { for (; a >= 1000; a -= 1000) *p++ = 5; } // fails: gcc-12:2 clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f194(u64 a, u8 *p) { for (u64 v = 0; v < a; v += 1000) *p++ = 5; } // fails: none
void f195(u32 a, u8 *p) { for (u64 v = 0; v < a; v += 1000) *p++ = 5; } // fails: gcc-12:2 clang-14:g1 clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
void f196(u64 v, u32 a, u8 *p) { for (; v < a; v += 1000) *p++ = 5; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f197(u64 v, u32 a, u32 s, u8 *p) { for (; v < a; v += s) *p++ = 5; } // fails: none
void f198(u32 b, u8 *p) { u64 a = b; for (; a >= 1000; a -= 1000) *p++ = 5; } // fails: gcc-12:2sz clang-14:g1 clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
void f199(u64 a, u8 *p, int n) { for (; a >= 1000 && n--; a -= 1000) *p++ = 5; } // fails: clang-14:g12s clang-19:g12s clang-22:12s; missed clang-14:g12s clang-19:g12s clang-22:12s (loop shapes)
void f200(u64 a, u8 *p) { do { *p++ = 5; a -= 1000; } while (a >= 1000); } // fails: gcc-12:2sz clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-14:z clang-19:z clang-22:gz (light optimisation, smallest code)
void f201(u64 a, u64 *p) { for (; a >= 1000; a -= 1000) *p++ = 0; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
struct T202 { u32 a, b; }; void f202(u64 a, struct T202 *p) { for (; a >= 1000; a -= 1000, p++) p->a = 0, p->b = 0; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-14:g12s clang-19:g12s clang-22:g12s (loop shapes)
struct T203 { u32 a[8]; }; void f203(u64 a, struct T203 *p) { for (; a >= 1000; a -= 1000, p++) __builtin_memset(p, 0, 32); } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f204(u64 a) { u32 n = 0; while (a) { a -= a < 1000 ? a : 1000; n++; } return n; } // fails: clang-19:2s clang-22:2s
u64 f205(u64 a) { u64 n = 0; while (a) { a -= a < 1000 ? a : 1000; n++; } return n; } // fails: none
u32 f206(u64 a) { u32 n = 0; while (a > 0) { u64 c = a > 1000 ? 1000 : a; use(c); a -= c; n++; } return n; } // fails: none
u32 f207(u64 a) { u32 n = 0; while (a) { a -= a < 12 ? a : 12; n++; } return n; } // fails: clang-19:s clang-22:s
u32 f208(u64 a) { u32 n = 0; while (a) { a -= a < 1024 ? a : 1024; n++; } return n; } // fails: none
u32 f209(u64 a, u32 m) { u32 n = 0; while (a) { a -= a < m ? a : m; n++; } return n; } // fails: none
u32 f210(u64 a) { u32 n = 0; while (a) { u32 c = a < 1000 ? a : 1000; a -= c; n++; } return n; } // fails: clang-19:2s clang-22:2s
u32 f211(u64 a) { u32 n = 0; do { a -= a < 1000 ? a : 1000; n++; } while (a); return n; } // fails: clang-19:2sz clang-22:2sz; missed clang-19:z clang-22:z (smallest code)
u32 f212(s64 a) { u32 n = 0; while (a > 0) { a -= a < 1000 ? a : 1000; n++; } return n; } // fails: clang-19:2s clang-22:2s
u32 f213(u64 a) { u32 n = 0; while (a) { a = a > 1000 ? a - 1000 : 0; n++; } return n; } // fails: clang-19:2s clang-22:2s
void f214(u64 a) { while (a) { u64 c = a > 1000 ? 1000 : a; use(c); a -= c; } } // fails: none
u32 f215(u32 b) { u64 a = b; u32 n = 0; while (a) { a -= a < 1000 ? a : 1000; n++; } return n; } // fails: clang-19:2s clang-22:2s
u32 f216(u64 a) { u32 n = 0; while (a) { tick(); a -= a < 1000 ? a : 1000; n++; } return n; } // fails: none
void f217(u64 a, u8 *p) { while (a) { *p++ = 0; a -= a < 1000 ? a : 1000; } } // fails: none
u32 f218(u32 e) { u32 n = 0; for (u64 v = 0; v < e; v += 1000) n++; return n; } // fails: clang-14:g1z clang-19:g1z clang-22:g1z; missed clang-14:g1z clang-19:g1z clang-22:g1z (light optimisation, smallest code)
