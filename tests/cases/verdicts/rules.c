#include "common.h"
// Written by tools/measure-compilers, from the rules.
int f3(unsigned char a) { return BUILTIN(popcount, a); } // fails: gcc-12:0g12sz
int f4(unsigned int a) { return BUILTIN(popcount, a); } // fails: gcc-12:0g12sz
int f5(unsigned long long a) { return BUILTIN(popcount, a); } // fails: gcc-12:0g12sz
int f6(unsigned char a) { return BUILTIN(parity, a); } // fails: gcc-12:0g12sz
int f7(unsigned int a) { return BUILTIN(parity, a); } // fails: gcc-12:0g12sz
int f8(unsigned long long a) { return BUILTIN(parity, a); } // fails: gcc-12:0g12sz
int f9(unsigned char a) { return BUILTIN(ffs, a); } // fails: none
int f10(unsigned int a) { return BUILTIN(ffs, a); } // fails: none
int f11(unsigned long long a) { return BUILTIN(ffs, a); } // fails: gcc-12:0g12sz
int f12(unsigned char a) { return BUILTIN(ctz, a); } // fails: none
int f13(unsigned int a) { return BUILTIN(ctz, a); } // fails: none
int f14(unsigned long long a) { return BUILTIN(ctz, a); } // fails: none
int f15(unsigned char a) { return BUILTIN(clz, a); } // fails: none
int f16(unsigned int a) { return BUILTIN(clz, a); } // fails: none
int f17(unsigned long long a) { return BUILTIN(clz, a); } // fails: none
int f18(unsigned char a) { return BUILTIN(clrsb, a); } // fails: gcc-12:sz
int f19(unsigned int a) { return BUILTIN(clrsb, a); } // fails: gcc-12:sz
int f20(unsigned long long a) { return BUILTIN(clrsb, a); } // fails: gcc-12:0g12sz
unsigned char f21(unsigned char a) { return sizeof a == 8 ? __builtin_bswap64(a) : sizeof a == 4 ? __builtin_bswap32(a) : a; } // fails: none
unsigned int f22(unsigned int a) { return sizeof a == 8 ? __builtin_bswap64(a) : sizeof a == 4 ? __builtin_bswap32(a) : a; } // fails: none
unsigned long long f23(unsigned long long a) { return sizeof a == 8 ? __builtin_bswap64(a) : sizeof a == 4 ? __builtin_bswap32(a) : a; } // fails: none
unsigned char f24(unsigned char a, int n) { return a << n; } // fails: none
unsigned int f25(unsigned int a, int n) { return a << n; } // fails: none
unsigned long long f26(unsigned long long a, int n) { return a << n; } // fails: none
unsigned char f27(unsigned char a, int n) { return a >> n; } // fails: none
unsigned int f28(unsigned int a, int n) { return a >> n; } // fails: none
unsigned long long f29(unsigned long long a, int n) { return a >> n; } // fails: none
signed char f30(signed char a, int n) { return a >> n; } // fails: none
signed int f31(signed int a, int n) { return a >> n; } // fails: none
signed long long f32(signed long long a, int n) { return a >> n; } // fails: none
unsigned char f33(unsigned char a, unsigned char b) { return a * b; } // fails: none
unsigned int f34(unsigned int a, unsigned int b) { return a * b; } // fails: none
unsigned long long f35(unsigned long long a, unsigned long long b) { return a * b; } // fails: none
unsigned char f36(unsigned char a, unsigned char b) { return a / b; } // fails: none
unsigned int f37(unsigned int a, unsigned int b) { return a / b; } // fails: none
unsigned long long f38(unsigned long long a, unsigned long long b) { return a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
signed char f39(signed char a, signed char b) { return a / b; } // fails: none
signed int f40(signed int a, signed int b) { return a / b; } // fails: none
signed long long f41(signed long long a, signed long long b) { return a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
unsigned char f42(unsigned char a, unsigned char b) { return a % b; } // fails: none
unsigned int f43(unsigned int a, unsigned int b) { return a % b; } // fails: none
unsigned long long f44(unsigned long long a, unsigned long long b) { return a % b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
signed char f45(signed char a, signed char b) { return a % b; } // fails: none
signed int f46(signed int a, signed int b) { return a % b; } // fails: none
signed long long f47(signed long long a, signed long long b) { return a % b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f48(unsigned char *p) { __sync_synchronize(); } // fails: none
void f49(unsigned int *p) { __sync_synchronize(); } // fails: none
void f50(unsigned long long *p) { __sync_synchronize(); } // fails: none
unsigned char f51(unsigned char *p) { return __atomic_load_n(p, __ATOMIC_RELAXED); } // fails: none
unsigned int f52(unsigned int *p) { return __atomic_load_n(p, __ATOMIC_RELAXED); } // fails: none
unsigned long long f53(unsigned long long *p) { return __atomic_load_n(p, __ATOMIC_RELAXED); } // fails: none
void f54(unsigned char *p) { __atomic_store_n(p, 1, __ATOMIC_RELAXED); } // fails: none
void f55(unsigned int *p) { __atomic_store_n(p, 1, __ATOMIC_RELAXED); } // fails: none
void f56(unsigned long long *p) { __atomic_store_n(p, 1, __ATOMIC_RELAXED); } // fails: none
unsigned char f57(unsigned char *p) { return __atomic_exchange_n(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned int f58(unsigned int *p) { return __atomic_exchange_n(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned long long f59(unsigned long long *p) { return __atomic_exchange_n(p, 1, __ATOMIC_SEQ_CST); } // fails: none
int f60(unsigned char *p) { return __atomic_test_and_set(p, __ATOMIC_SEQ_CST); } // fails: none
int f61(unsigned int *p) { return __atomic_test_and_set(p, __ATOMIC_SEQ_CST); } // fails: none
int f62(unsigned long long *p) { return __atomic_test_and_set(p, __ATOMIC_SEQ_CST); } // fails: none
int f63(unsigned char *p, unsigned char *q) { return __atomic_compare_exchange_n(p, q, 1, 0, 5, 5); } // fails: none
int f64(unsigned int *p, unsigned int *q) { return __atomic_compare_exchange_n(p, q, 1, 0, 5, 5); } // fails: none
int f65(unsigned long long *p, unsigned long long *q) { return __atomic_compare_exchange_n(p, q, 1, 0, 5, 5); } // fails: none
unsigned char f66(unsigned char *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned int f67(unsigned int *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned long long f68(unsigned long long *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned char f69(unsigned char *p) { return __atomic_add_fetch(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned int f70(unsigned int *p) { return __atomic_add_fetch(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned long long f71(unsigned long long *p) { return __atomic_add_fetch(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned char f72(unsigned char *p) { return __sync_lock_test_and_set(p, 1); } // fails: none
unsigned int f73(unsigned int *p) { return __sync_lock_test_and_set(p, 1); } // fails: none
unsigned long long f74(unsigned long long *p) { return __sync_lock_test_and_set(p, 1); } // fails: none
void f75(unsigned char *p) { __sync_lock_release(p); } // fails: none
void f76(unsigned int *p) { __sync_lock_release(p); } // fails: none
void f77(unsigned long long *p) { __sync_lock_release(p); } // fails: none
unsigned char f78(unsigned char *p) { return __sync_val_compare_and_swap(p, 1, 2); } // fails: none
unsigned int f79(unsigned int *p) { return __sync_val_compare_and_swap(p, 1, 2); } // fails: none
unsigned long long f80(unsigned long long *p) { return __sync_val_compare_and_swap(p, 1, 2); } // fails: none
unsigned char f81(unsigned char *p) { return __sync_fetch_and_add(p, 1); } // fails: none
unsigned int f82(unsigned int *p) { return __sync_fetch_and_add(p, 1); } // fails: none
unsigned long long f83(unsigned long long *p) { return __sync_fetch_and_add(p, 1); } // fails: none
unsigned char f84(unsigned char *p) { return __sync_add_and_fetch(p, 1); } // fails: none
unsigned int f85(unsigned int *p) { return __sync_add_and_fetch(p, 1); } // fails: none
unsigned long long f86(unsigned long long *p) { return __sync_add_and_fetch(p, 1); } // fails: none
__attribute__((cold)) u64 f87(u64 a) { return a / 3; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
static __attribute__((noinline)) u64 g88(u64 a) { return a / 3; } __attribute__((cold)) u64 f88(u64 a) { return g88(a) + 1; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f89(u64 a, int c) { if (c) printk("", a / 3); return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f90(u64 a, int c) { if (c) printk("", a / 3); return a / 3; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:sz clang-22:sz
void f91(u64 a, int c) { u64 q = a / 3; if (c) printk("", q); } // fails: gcc-12:012sz clang-14:0g12sz clang-19:sz clang-22:sz
extern u32 T92; void f92(u64 a, u32 *p) { if (T92) printk("a"); p[2] = a / 3; if (T92) printk("b"); } // fails: gcc-12:02sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f93(u64 a) { return a / 0; } // fails: gcc-12:0g1; missed gcc-12:1 (light optimisation)
s64 f94(s64 a) { return a % -1; } // fails: none
u64 f95(u64 a) { return a / 8; } // fails: none
s64 f96(s64 a) { return a / 8; } // fails: none
s64 f97(s64 a) { return a % 8; } // fails: none
u64 f98(u64 a) { return a / ~(u64)0; } // fails: none
u64 f99(u64 a) { return a / 7; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f100(s64 a) { return a / 7; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f101(u64 a) { return a / (u32)-1; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f102(u64 a) { return a / ((u64)(u32)-1 << 4); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f103(u64 a) { return a / a; } // fails: none
u64 f104(u64 a, _Bool b) { return a / b; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
u64 f105(u32 a) { return a / ((u64)(u32)-1 * 3); } // fails: gcc-12:0g clang-14:0 clang-19:0; missed gcc-12:0g clang-14:0 clang-19:0 (unoptimised code, light optimisation)
u64 f106(u64 a, u32 b) { return a < b ? a % b : 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0; missed clang-14:2sz (ranges in clang 14)
u64 f107(int c) { return (c ? (u64)1 << 40 : (u64)3 << 40) / 1000; } // fails: none
u64 f108(int c) { return (~(u64)0 / 3) / (c ? 1000 : 77); } // fails: gcc-12:0g1sz
u64 f109(u32 a, u32 b) { return (u64)a * b / b; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
u64 f110(u32 a) { return a * (u64)1000000 / 1000; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f111(u64 a, u64 b) { return a / b * b + a % b; } // fails: clang-14:0 clang-19:0 clang-22:0
int f112(u64 a, u64 b) { return a / b == 0; } // fails: clang-14:0 clang-19:0 clang-22:0
int f113(u64 a, u64 b) { return a > ~(u64)0 / b; } // fails: clang-14:0 clang-19:0 clang-22:0
int f114(u64 a, u64 b) { return a && a * b / a != b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f115(u64 a) { return a / 1000 > 5; } // fails: clang-14:0 clang-19:0 clang-22:0
int f116(u64 a) { u64 q = a / 1000; return q > 5 && q < 100; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0g
int f117(u64 a) { return 100000 / a > 5; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f118(u64 a) { return a % 1000 != 0; } // fails: gcc-12:0g12sz clang-14:z clang-19:z clang-22:z
u64 f119(u32 a, u32 b) { return (u64)a / b; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f120(u32 a, u32 b) { u64 x = a; return x / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f121(u64 a, u32 b) { return (a & 0xffff) / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f122(u64 a) { return a < 100000 ? a / 1000 : 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g1 clang-22:0g1
u64 f123(u64 a, u32 n) { return a / ((u64)1 << n); } // fails: none
u64 f124(u64 a, u32 n) { return a / ((u32)4096 << n); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f125(u64 a) { u64 s = 0; for (int i = 1; i < 5; i *= 2) s += a / i; return s; } // fails: gcc-12:0g clang-14:0g1z clang-19:0g1z clang-22:0g1z
u64 f126(u64 a, int c) { return a / (c ? (u64)8 : 16); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f127(u64 a, int c) { return a / (c ? 8 : 16); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f128(u64 a, _Bool c) { return a / (c + 1); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f129(u64 a, int c) { return a % (c ? 8 : 16); } // fails: gcc-12:0g12sz clang-14:0
u64 f130(u64 a, u64 b) { return a / (b & -b); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
s64 f131(s64 a, int c) { return a / (c ? 2 : 1); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static __attribute__((noinline)) u32 g132(void) { return 8; } u64 f132(u64 a) { return a / g132(); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
static u32 T133 = 8; void g133(void) { T133 = 16; } u64 f133(u64 a) { return a / T133; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f134(u64 a) { return a / 10 / 10 / 10; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
u64 f135(u64 a) { for (int i = 0; i < 3; i++) a /= 10; return a; } // fails: gcc-12:012sz clang-14:0g12sz clang-19:2sz clang-22:2sz
u64 f136(u64 a, u64 b, u64 *r) { u64 q = a / b; *r = a % b; return q; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f137(s64 a, s64 b, s64 *r) { s64 q = a / b; *r = a % b; return q; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f138(int c) { return c ? 1e3 : 1e6; } // fails: clang-14:0 clang-19:0 clang-22:0
int f139(short a) { return a > 1.5; } // fails: clang-14:0 clang-19:0 clang-22:0
int f140(int a) { return (double)a; } // fails: gcc-12:0; missed gcc-12:0 (unoptimised code)
int f141(int a) { return a > 1.5f; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f142(short a, short b) { return (double)a + b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f143(double *p) { return *p < *p; } // fails: none
u64 f144(u64 v) { while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
void f145(u64 *p) { while (*p >= 1000) *p -= 1000; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
s64 f146(s32 a) { s64 v = a; while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
s64 f147(s64 v, u32 u) { while (v < 0) v += u; return v; } // fails: clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f148(s64 v, s32 e, s32 u) { if (u <= 0) return 0; while (v < e) v += u; return v; } // fails: clang-19:2sz clang-22:2sz
u32 f149(u64 v) { u32 n = 0; for (; v; n++) v -= v < 1000 ? v : 1000; return n; } // fails: clang-19:2s clang-22:2s
u32 f150(u64 v) { u32 n = 0; for (; v >= 1000; v -= 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f151(u64 v) { u64 n = 0; for (; v >= 1000; v -= 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:12s
u32 f152(s64 v) { u32 n = 0; for (; v > 0; v -= 1000) tick(), n++; return n; } // fails: clang-14:g1 clang-19:2s clang-22:2s
u32 f153(u32 a) { u32 n = 0; for (u64 v = a; v >= 1000; v -= 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
u32 f154(u32 a) { u32 n = 0; for (s64 v = a; v > 0; v -= 1000) tick(), n++; return n; } // fails: clang-14:g12sz clang-19:g1z clang-22:g1z; missed clang-22:g (light optimisation)
u32 f155(s64 v, u32 s) { u32 n = 0; for (s |= 1; v > 0; v -= s) tick(), n++; return n; } // fails: clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f156(u32 e) { u32 n = 0; for (u64 v = 0; v < e; v += 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g1; missed clang-22:g (light optimisation)
u32 f157(u32 e, u32 s) { u32 n = 0; s |= 1; for (u64 v = 0; v < e; v += s) tick(), n++; return n; } // fails: clang-19:g12s clang-22:g1; missed clang-22:g (light optimisation)
void f158(u64 v) { _Pragma("GCC unroll 4") for (; v >= 1000; v -= 1000) use(v); } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f159(u64 v, u8 *p) { for (; v >= 1000; v -= 1000) *p++ = 5; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f160(s64 v, u8 *p) { for (; v > 0; v -= 1000) *p++ = 5; } // fails: gcc-12:2 clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f161(u32 a, u8 *p) { for (u64 v = a; v >= 1000; v -= 1000) *p++ = 5; } // fails: gcc-12:2sz clang-14:g1 clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
void f162(u32 e, u8 *p) { for (u64 v = 0; v < e; v += 1000) *p++ = 5; } // fails: gcc-12:2 clang-14:g1 clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
void f163(u64 v, u32 e, u8 *p) { for (; v < e; v += 1000) *p++ = 5; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f164(u64 v, u8 *p) { for (; v >= 1000; v -= 1000, p += 32) __builtin_memset(p, 0, 32); } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
