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
unsigned char f27(int n) { return (unsigned char)5 << n; } // fails: none
unsigned int f28(int n) { return (unsigned int)5 << n; } // fails: none
unsigned long long f29(int n) { return (unsigned long long)5 << n; } // fails: none
unsigned char f30(unsigned char a, int n) { return a >> n; } // fails: none
unsigned int f31(unsigned int a, int n) { return a >> n; } // fails: none
unsigned long long f32(unsigned long long a, int n) { return a >> n; } // fails: none
signed char f33(signed char a, int n) { return a >> n; } // fails: none
signed int f34(signed int a, int n) { return a >> n; } // fails: none
signed long long f35(signed long long a, int n) { return a >> n; } // fails: none
unsigned char f36(unsigned char a, unsigned char b) { return a * b; } // fails: none
unsigned int f37(unsigned int a, unsigned int b) { return a * b; } // fails: none
unsigned long long f38(unsigned long long a, unsigned long long b) { return a * b; } // fails: none
unsigned char f39(unsigned char a, unsigned char b) { return a / b; } // fails: none
unsigned int f40(unsigned int a, unsigned int b) { return a / b; } // fails: none
unsigned long long f41(unsigned long long a, unsigned long long b) { return a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
signed char f42(signed char a, signed char b) { return a / b; } // fails: none
signed int f43(signed int a, signed int b) { return a / b; } // fails: none
signed long long f44(signed long long a, signed long long b) { return a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
unsigned char f45(unsigned char a, unsigned char b) { return a % b; } // fails: none
unsigned int f46(unsigned int a, unsigned int b) { return a % b; } // fails: none
unsigned long long f47(unsigned long long a, unsigned long long b) { return a % b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
signed char f48(signed char a, signed char b) { return a % b; } // fails: none
signed int f49(signed int a, signed int b) { return a % b; } // fails: none
signed long long f50(signed long long a, signed long long b) { return a % b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
unsigned char f51(unsigned char a) { return a / 100; } // fails: none
unsigned int f52(unsigned int a) { return a / 100; } // fails: none
unsigned long long f53(unsigned long long a) { return a / 100; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
signed char f54(signed char a) { return a / 100; } // fails: none
signed int f55(signed int a) { return a / 100; } // fails: none
signed long long f56(signed long long a) { return a / 100; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
unsigned char f57(unsigned char a) { return a % 100; } // fails: none
unsigned int f58(unsigned int a) { return a % 100; } // fails: none
unsigned long long f59(unsigned long long a) { return a % 100; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
signed char f60(signed char a) { return a % 100; } // fails: none
signed int f61(signed int a) { return a % 100; } // fails: none
signed long long f62(signed long long a) { return a % 100; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f63(unsigned char *p) { __sync_synchronize(); } // fails: none
void f64(unsigned int *p) { __sync_synchronize(); } // fails: none
void f65(unsigned long long *p) { __sync_synchronize(); } // fails: none
unsigned char f66(unsigned char *p) { return __atomic_load_n(p, __ATOMIC_RELAXED); } // fails: none
unsigned int f67(unsigned int *p) { return __atomic_load_n(p, __ATOMIC_RELAXED); } // fails: none
unsigned long long f68(unsigned long long *p) { return __atomic_load_n(p, __ATOMIC_RELAXED); } // fails: none
void f69(unsigned char *p) { __atomic_store_n(p, 1, __ATOMIC_RELAXED); } // fails: none
void f70(unsigned int *p) { __atomic_store_n(p, 1, __ATOMIC_RELAXED); } // fails: none
void f71(unsigned long long *p) { __atomic_store_n(p, 1, __ATOMIC_RELAXED); } // fails: none
unsigned char f72(unsigned char *p) { return __atomic_exchange_n(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned int f73(unsigned int *p) { return __atomic_exchange_n(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned long long f74(unsigned long long *p) { return __atomic_exchange_n(p, 1, __ATOMIC_SEQ_CST); } // fails: none
int f75(unsigned char *p) { return __atomic_test_and_set(p, __ATOMIC_SEQ_CST); } // fails: none
int f76(unsigned int *p) { return __atomic_test_and_set(p, __ATOMIC_SEQ_CST); } // fails: none
int f77(unsigned long long *p) { return __atomic_test_and_set(p, __ATOMIC_SEQ_CST); } // fails: none
int f78(unsigned char *p, unsigned char *q) { return __atomic_compare_exchange_n(p, q, 1, 0, 5, 5); } // fails: none
int f79(unsigned int *p, unsigned int *q) { return __atomic_compare_exchange_n(p, q, 1, 0, 5, 5); } // fails: none
int f80(unsigned long long *p, unsigned long long *q) { return __atomic_compare_exchange_n(p, q, 1, 0, 5, 5); } // fails: none
unsigned char f81(unsigned char *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned int f82(unsigned int *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned long long f83(unsigned long long *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned char f84(unsigned char *p) { return __atomic_add_fetch(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned int f85(unsigned int *p) { return __atomic_add_fetch(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned long long f86(unsigned long long *p) { return __atomic_add_fetch(p, 1, __ATOMIC_SEQ_CST); } // fails: none
unsigned char f87(unsigned char *p) { return __sync_lock_test_and_set(p, 1); } // fails: none
unsigned int f88(unsigned int *p) { return __sync_lock_test_and_set(p, 1); } // fails: none
unsigned long long f89(unsigned long long *p) { return __sync_lock_test_and_set(p, 1); } // fails: none
void f90(unsigned char *p) { __sync_lock_release(p); } // fails: none
void f91(unsigned int *p) { __sync_lock_release(p); } // fails: none
void f92(unsigned long long *p) { __sync_lock_release(p); } // fails: none
unsigned char f93(unsigned char *p) { return __sync_val_compare_and_swap(p, 1, 2); } // fails: none
unsigned int f94(unsigned int *p) { return __sync_val_compare_and_swap(p, 1, 2); } // fails: none
unsigned long long f95(unsigned long long *p) { return __sync_val_compare_and_swap(p, 1, 2); } // fails: none
unsigned char f96(unsigned char *p) { return __sync_fetch_and_add(p, 1); } // fails: none
unsigned int f97(unsigned int *p) { return __sync_fetch_and_add(p, 1); } // fails: none
unsigned long long f98(unsigned long long *p) { return __sync_fetch_and_add(p, 1); } // fails: none
unsigned char f99(unsigned char *p) { return __sync_add_and_fetch(p, 1); } // fails: none
unsigned int f100(unsigned int *p) { return __sync_add_and_fetch(p, 1); } // fails: none
unsigned long long f101(unsigned long long *p) { return __sync_add_and_fetch(p, 1); } // fails: none
__attribute__((cold)) u64 f102(u64 a) { return a / 3; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
static __attribute__((noinline)) u64 g103(u64 a) { return a / 3; } __attribute__((cold)) u64 f103(u64 a) { return g103(a) + 1; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f104(u64 a, int c) { if (c) printk("", a / 3); return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f105(u64 a, int c) { if (c) printk("", a / 3); return a / 3; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:sz clang-22:sz
void f106(u64 a, int c) { u64 q = a / 3; if (c) printk("", q); } // fails: gcc-12:012sz clang-14:0g12sz clang-19:sz clang-22:sz
extern u32 T107; void f107(u64 a, u32 *p) { if (T107) printk("a"); p[2] = a / 3; if (T107) printk("b"); } // fails: gcc-12:02sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f108(u64 a) { return a / 0; } // fails: gcc-12:0g1; missed gcc-12:1 (light optimisation)
s64 f109(s64 a) { return a % -1; } // fails: none
u64 f110(u64 a) { return a / 8; } // fails: none
s64 f111(s64 a) { return a / 8; } // fails: none
s64 f112(s64 a) { return a % 8; } // fails: none
u64 f113(u64 a) { return a / ~(u64)0; } // fails: none
u64 f114(u64 a) { return a / 7; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f115(s64 a) { return a / 7; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f116(u64 a) { return a / (u32)-1; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f117(u64 a) { return a / ((u64)(u32)-1 << 4); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f118(u64 a) { return a / a; } // fails: none
u64 f119(u64 a, _Bool b) { return a / b; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
u64 f120(u32 a) { return a / ((u64)(u32)-1 * 3); } // fails: gcc-12:0g clang-14:0 clang-19:0; missed gcc-12:0g clang-14:0 clang-19:0 (unoptimised code, light optimisation)
u64 f121(u64 a, u32 b) { return a < b ? a % b : 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0; missed clang-14:2sz (ranges in clang 14)
u64 f122(int c) { return (c ? (u64)1 << 40 : (u64)3 << 40) / 1000; } // fails: none
u64 f123(int c) { return (~(u64)0 / 3) / (c ? 1000 : 77); } // fails: gcc-12:0g1sz
u64 f124(u32 a, u32 b) { return (u64)a * b / b; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
u64 f125(u32 a, u32 b) { return (u64)a * b % b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f126(u32 a) { return ((u64)a << 12) / a; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f127(u32 a) { return ((u64)a << 12) % a; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
s64 f128(int c) { return (s64)c % (c ? 1024 : 1000); } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
void f129(int c) { if ((s64)c % (c ? 1024 : 1000)) tick(); } // fails: gcc-12:0g clang-14:0g1 clang-19:0g1 clang-22:0g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
void f130(u64 a, int c) { if ((a & 0xffff) / (c ? 15439 : 1000) > 5) tick(); } // fails: gcc-12:0g clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f131(u32 a) { return a * (u64)1000000 / 1000; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f132(u64 a, u64 b) { return a / b * b + a % b; } // fails: clang-14:0 clang-19:0 clang-22:0
int f133(u64 a, u64 b) { return a / b == 0; } // fails: clang-14:0 clang-19:0 clang-22:0
int f134(u64 a, u64 b) { return a > ~(u64)0 / b; } // fails: clang-14:0 clang-19:0 clang-22:0
int f135(u64 a, u64 b) { return a && a * b / a != b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f136(u64 a) { return a / 1000 > 5; } // fails: clang-14:0 clang-19:0 clang-22:0
int f137(u64 a) { u64 q = a / 1000; return q > 5 && q < 100; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0g
int f138(u64 a) { return 100000 / a > 5; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f139(u64 a) { return a % 1000 != 0; } // fails: gcc-12:0g12sz clang-14:z clang-19:z clang-22:z
void f140(u64 a) { if (a % 6801) tick(); } // fails: gcc-12:0g12sz clang-14:z clang-19:z clang-22:z
void f141(u64 a, int n) { for (; n > 0; n--) { if (a % 1000) tick(); tick(); } } // fails: gcc-12:0g12sz clang-14:g12sz clang-19:g12sz clang-22:g12sz
u64 f142(u32 a, u32 b) { return (u64)a / b; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f143(u32 a, u32 b) { u64 x = a; return x / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f144(u64 a, u32 b) { return (a & 0xffff) / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f145(u64 a) { return a < 100000 ? a / 1000 : 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g1 clang-22:0g1
s64 f146(s16 a, s16 b) { return ((s64)a * 4 - 1) / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g1
u64 f147(u64 a, u32 n) { return a / ((u64)1 << n); } // fails: none
u64 f148(u64 a, u32 n) { return a / ((u32)4096 << n); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f149(u64 a) { u64 s = 0; for (int i = 1; i < 5; i *= 2) s += a / i; return s; } // fails: gcc-12:0g clang-14:0g1z clang-19:0g1z clang-22:0g1z
u64 f150(u64 a, int c) { return a / (c ? (u64)8 : 16); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f151(u64 a, int c) { return a / (c ? 8 : 16); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f152(u64 a, _Bool c) { return a / (c + 1); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f153(u64 a, int c) { return a % (c ? 8 : 16); } // fails: gcc-12:0g12sz clang-14:0
u64 f154(u64 a, u64 b) { return a / (b & -b); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
s64 f155(s64 a, int c) { return a / (c ? 2 : 1); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static __attribute__((noinline)) u32 g156(void) { return 8; } u64 f156(u64 a) { return a / g156(); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
static u32 T157 = 8; void g157(void) { T157 = 16; } u64 f157(u64 a) { return a / T157; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f158(u64 a) { return a / 10 / 10 / 10; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
u64 f159(u64 a) { for (int i = 0; i < 3; i++) a /= 10; return a; } // fails: gcc-12:012sz clang-14:0g12sz clang-19:2sz clang-22:2sz
u64 f160(u64 a, u64 b, u64 *r) { u64 q = a / b; *r = a % b; return q; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f161(s64 a, s64 b, s64 *r) { s64 q = a / b; *r = a % b; return q; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f162(int c) { return c ? 1e3 : 1e6; } // fails: clang-14:0 clang-19:0 clang-22:0
int f163(short a) { return a > 1.5; } // fails: clang-14:0 clang-19:0 clang-22:0
int f164(int a) { return (double)a; } // fails: gcc-12:0; missed gcc-12:0 (unoptimised code)
int f165(int a) { return a > 1.5f; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f166(short a, short b) { return (double)a + b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f167(double *p) { return *p < *p; } // fails: none
u64 f168(u64 v) { while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
void f169(u64 *p) { while (*p >= 1000) *p -= 1000; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
s64 f170(s32 a) { s64 v = a; while (v >= 1000) v -= 1000; return v; } // fails: clang-14:g12sz clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
s64 f171(s64 v, u32 u) { while (v < 0) v += u; return v; } // fails: clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
s64 f172(s64 v, s32 e, s32 u) { if (u <= 0) return 0; while (v < e) v += u; return v; } // fails: clang-19:2sz clang-22:2sz
u32 f173(u64 v) { u32 n = 0; for (; v; n++) v -= v < 1000 ? v : 1000; return n; } // fails: clang-19:2s clang-22:2s
u32 f174(u64 v) { u32 n = 0; for (; v >= 1000; v -= 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f175(u64 v) { u64 n = 0; for (; v >= 1000; v -= 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:12s
u32 f176(s64 v) { u32 n = 0; for (; v > 0; v -= 1000) tick(), n++; return n; } // fails: clang-14:g1 clang-19:2s clang-22:2s
u32 f177(u32 a) { u32 n = 0; for (u64 v = a; v >= 1000; v -= 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
u32 f178(u32 a) { u32 n = 0; for (s64 v = a; v > 0; v -= 1000) tick(), n++; return n; } // fails: clang-14:g12sz clang-19:g1z clang-22:g1z; missed clang-22:g (light optimisation)
u32 f179(s64 v, u32 s) { u32 n = 0; for (s |= 1; v > 0; v -= s) tick(), n++; return n; } // fails: clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f180(u32 e) { u32 n = 0; for (u64 v = 0; v < e; v += 1000) tick(), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g1; missed clang-22:g (light optimisation)
u32 f181(u32 e, u32 s) { u32 n = 0; s |= 1; for (u64 v = 0; v < e; v += s) tick(), n++; return n; } // fails: clang-19:g12s clang-22:g1; missed clang-22:g (light optimisation)
void f182(u64 v) { _Pragma("GCC unroll 4") for (; v >= 1000; v -= 1000) use(v); } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f183(u64 v, u8 *p) { for (; v >= 1000; v -= 1000) *p++ = 5; } // fails: gcc-12:2sz clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f184(s64 v, u8 *p) { for (; v > 0; v -= 1000) *p++ = 5; } // fails: gcc-12:2 clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f185(u32 a, u8 *p) { for (u64 v = a; v >= 1000; v -= 1000) *p++ = 5; } // fails: gcc-12:2sz clang-14:g1 clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
void f186(u32 e, u8 *p) { for (u64 v = 0; v < e; v += 1000) *p++ = 5; } // fails: gcc-12:2 clang-14:g1 clang-19:g1 clang-22:g1; missed clang-22:g (light optimisation)
void f187(u64 v, u32 e, u8 *p) { for (; v < e; v += 1000) *p++ = 5; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f188(u64 v, u8 *p) { for (; v >= 1000; v -= 1000, p += 32) __builtin_memset(p, 0, 32); } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f189(u64 v) { for (; v >= 1000; v -= 1000) tick(); } // fails: none
void f190(u32 e) { for (u64 v = 0; v < e; v += 1000) tick(); } // fails: none
u64 f191(u64 v, u32 *p) { for (u32 n = 0; v >= 1000; v -= 1000) p[n++ & 7]++; return v; } // fails: none
u64 f192(u64 v, u32 *p, u32 e, u32 s) { for (u32 n = 0; v < e; v += s) p[n++ & 7]++; return v; } // fails: none
u32 f193(u64 v) { u32 n = 0; for (; v >= 1000; v -= 1000) use(v), n++; return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f194(u64 v) { u32 n = 0; for (; v >= 1000; v -= 1000) tick(), n++; use(v); return n; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
u32 f195(s64 v) { u32 n = 0; for (; v > 1000; v -= 1000) tick(), n++; use(v); return n; } // fails: clang-14:g1
u32 f196(u64 v, u32 e, u32 s) { u32 n = 0; for (; v < e; v += s) n++; return n; } // fails: clang-19:z clang-22:z
u64 f197(u64 v, u8 *p) { for (; v >= 1000; v -= 1000) *p++ = 5; return v; } // fails: clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f198(u64 v, u8 *p) { for (; v > 1000; v -= 1000) *p++ = 5; } // fails: gcc-12:2 clang-14:g12s clang-19:g12s clang-22:g12s; missed clang-22:g (light optimisation)
void f199(int c) { switch (c) { case 0: tick(); break; case 1: use(1); break; case 2: use(7); tick(); break; case 3: die(); } } // fails: none
void f200(int c) { switch (c) { case 0: tick(); break; case 1: LONG(1); break; case 2: LONG(7); break; case 3: LONG(9); } } // fails: none
