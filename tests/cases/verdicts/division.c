#include "common.h"

u64 f3(u32 a, u32 b) { return (u64)a / b; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f4(u32 a, u32 b) { u64 x = a, y = b; return x / y; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0g; missed clang-22:g (light optimisation)
u64 f5(u32 a, u32 b) { u64 x = a; return x / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f6(u32 a, u32 b) { u64 x = a; tick(); return x % b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f7(u32 a) { u64 x = a; return x / 1000; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0g; missed clang-22:g (light optimisation)
s64 f8(u32 a) { s64 x = a; return x / 1000; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0g; missed clang-22:g (light optimisation)
s64 f9(u32 a, u32 b) { return (s64)a / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
s64 f10(u32 a, u32 b) { s64 x = a, y = b; return x / y; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0g; missed clang-22:g (light optimisation)
s64 f11(s32 a) { return (s64)a / 1000; } // fails: clang-14:0 clang-19:0 clang-22:0
s64 f12(s32 a) { return a / 1000LL; } // fails: clang-14:0 clang-19:0 clang-22:0
s64 f13(s32 a) { return a % 1000LL; } // fails: clang-14:0g1 clang-19:0g1 clang-22:0g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
s64 f14(s32 a) { s64 x = a; return x / 1000; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0g; missed clang-22:g (light optimisation)
s64 f15(s32 a, s32 b) { return (s64)a % b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f16(s16 a, s32 b) { return (s64)a / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
s64 f17(s16 a, s16 b) { return (s64)a / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
s64 f18(s32 a, s16 b) { return (s64)a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f19(s32 a, u16 b) { return (s64)a / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
s64 f20(u16 a, s32 b) { return (s64)a / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
s64 f21(s32 a, u32 b) { return (s64)a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f22(u32 a, s32 b) { return (s64)a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f23(u32 a, s32 b) { return (u64)a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f24(s32 a, u32 b) { return (u64)a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f25(s32 a) { return a / 1000ULL; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f26(u32 a, u16 b) { return (u64)a / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f27(u16 a, u8 b) { return (u64)a / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f28(u32 b) { return 1000000000ULL / b; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f29(s32 b) { return 1000000000ULL / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f30(s32 b) { return 1000000000LL / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
s64 f31(u32 b) { return 1000000000LL / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
s64 f32(u32 b) { return 4000000000LL / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f33(u64 b) { return 1000000000 / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f34(u32 b) { return 10000000000ULL / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f35(u32 a) { return a / 10000000000ULL; } // fails: gcc-12:0g clang-14:0 clang-19:0; missed gcc-12:0g clang-14:0 clang-19:0 (unoptimised code, light optimisation)
u64 f36(u32 a) { return a % 10000000000ULL; } // fails: gcc-12:0g1 clang-14:0 clang-19:0 clang-22:0; missed gcc-12:1 clang-22:0 (unoptimised code, light optimisation)
u64 f37(u32 a, u64 b) { return a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f38(u64 a) { return (a >> 32) / 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f39(u64 a) { return (a >> 40) / 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f40(u64 a) { return (a & 0xffff) / 1000; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f41(u64 a, u32 b) { return (a & 0xffff) / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f42(u64 a, u32 b) { return (a & 0xffffffff) / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f43(u64 a, u32 b) { return ((a >> 8) & 0xff) / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f44(u32 a, u32 b) { return (a & 0xff00ULL) / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f45(u32 a, u32 b) { return ((a & 0xff00ULL) >> 8) / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f46(u32 a) { return ((a & 0xff00ULL) >> 8) / 1000; } // fails: gcc-12:0g clang-14:0 clang-19:0; missed gcc-12:0g clang-14:0 clang-19:0 (unoptimised code, light optimisation)
u64 f47(u16 a) { return a * 1000ULL / 999; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f48(u16 a, u32 b) { return a * 1000ULL / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f49(u32 a) { return a * 1000ULL / 999; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f50(u32 a) { return a * 1000ULL / 1000; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
u64 f51(u32 a) { return a * 1000000ULL / 1000; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f52(u32 a) { return a * 1000ULL / 1000000; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
s64 f53(s32 a) { return a * 1000000LL / 1000; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f54(u64 a) { return a * 1000000 / 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f55(s64 a) { return a * 1000000 / 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f56(u32 a) { return a * 1000ULL % 1000; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f57(u32 a, u32 b) { return (u64)a * b / b; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
u64 f58(u32 a, u32 b) { return ((u64)a + b - 1) / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f59(u16 a, u16 b) { return ((u64)a + b) / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f60(u64 a, u32 b) { if (a >> 32) return 0; return a / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f61(u64 a, u32 b) { if (a > 0xffffffff) return 0; return a / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f62(u64 a) { if (a < 100000) return a / 1000; return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g1 clang-22:0g1
s64 f63(s64 a) { if (a < 100000) return a / 1000; return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f64(s64 a) { if (a < 100000 && a > 0) return a / 1000; return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g1 clang-22:0g1
s64 f65(s64 a) { if (a < 100000 && a > -100000) return a / 1000; return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g1 clang-22:0g1
u64 f66(u64 a) { if (a < 1000) return a / 1000; return 7; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0g clang-14:0 clang-19:0 clang-22:0 (unoptimised code, light optimisation)
u64 f67(u64 a) { if (a < 1000) return a % 1000; return 7; } // fails: gcc-12:0g1 clang-14:0g12sz clang-19:0 clang-22:0; missed gcc-12:1 clang-14:g12sz clang-22:0 (ranges in clang 14)
u64 f68(u64 a) { if (a < 2000) return a % 1000; return 7; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g1 clang-22:0g1
u64 f69(u64 a) { if (a > 100000) a = 100000; return a / 1000; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f70(int c, u32 a, u32 b) { return (c ? (u64)a : 5) / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f71(int c, u32 a, u32 b) { u64 x = 5; if (c) { tick(); x = a; } return x / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f72(int c, u64 a) { return a / (c ? 8 : 16); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f73(int c, u64 a) { return a % (c ? 8 : 16); } // fails: gcc-12:0g12sz clang-14:0
s64 f74(int c, s64 a) { return a / (c ? 8 : 16); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f75(int c, u64 a) { u32 d = 8; if (c) { tick(); d = 16; } return a / d; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
u64 f76(int c, u64 a) { return a / (c ? 10 : 100); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f77(int c) { return (c ? 10000000000ULL : 20000000000ULL) / 1000; } // fails: none
u64 f78(int c) { return 10000000000ULL / (c ? 1000 : 77); } // fails: gcc-12:0g1sz
u64 f79(u64 a, u32 n) { return a / (1ULL << n); } // fails: none
u64 f80(u64 a, u32 n) { return a / (4096ULL << n); } // fails: none
u64 f81(u64 a, u32 n) { return a / (4096U << n); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f82(u64 a, u32 n) { return a % (4096U << n); } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f83(u64 a, u32 n) { return a % (1U << n); } // fails: clang-14:0; missed clang-14:0 (unoptimised code)
u64 f84(u64 a, u32 n) { return a % (1 << n); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f85(u64 a, u32 n) { return a % (4096ULL << n); } // fails: none
u64 f86(u64 a, u32 n) { u32 d = 1 << n; return a / d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f87(u64 a, u32 n) { u32 d = 1U << n; return a / d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f88(u64 a, u32 n) { u64 d = 1ULL << n; tick(); return a / d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f89(u64 a, u32 n) { return a / (0x80000000U >> n); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
s64 f90(s64 a, u32 n) { return a / (1U << n); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f91(s64 a, u32 n) { return a % (1LL << n); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f92(u32 a, u32 n) { return a / (1LL << n); } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f93(u64 a) { return a / a; } // fails: none
u64 f94(u64 a) { return a % a; } // fails: none
u64 f95(u64 a) { return 0 / a; } // fails: none
u64 f96(u64 a) { return 1 / a; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
s64 f97(s64 a) { return 1 / a; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f98(u64 a) { return a / 0; } // fails: gcc-12:0g1; missed gcc-12:1 (light optimisation)
u64 f99(u64 a, _Bool b) { return a / b; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
u64 f100(u64 a) { return a % 0x9000000000000001ULL; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f101(u64 a) { return a / 0x7000000000000001ULL; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f102(u64 a) { return a / -3; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
s64 f103(s64 a) { return a / -3; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f104(s64 a) { return a % -3; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f105(s64 a) { return a % 10; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f106(s64 a) { return a / 100; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f107(u64 a) { return a % 100; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f108(u64 a) { return a / 60; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f109(u64 a) { return a / (3ULL << 32); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f110(u64 a) { return a / (3ULL << 30); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f111(u64 a) { return a / (3ULL << 31); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f112(u64 a) { return a / 0xffffffffULL; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f113(u64 a) { return a / 65537; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
s64 f114(s64 a) { return a / 65537; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f115(s64 a) { if (a < 0) return 0; return a / 10; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0sz clang-22:0sz; missed clang-19:0 clang-22:0 (unoptimised code)
u64 f116(u64 a) { return a / 10 / 100; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f117(u64 a) { return a / 5 / 25; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f118(u64 a) { u64 b = a / 5; return b / 25; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f119(u64 a) { return a / 1000 / 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f120(u64 a) { return a / 1000 > 5; } // fails: clang-14:0 clang-19:0 clang-22:0
int f121(u64 a) { return a / 1000 == 5; } // fails: clang-14:0 clang-19:0 clang-22:0
int f122(u64 a) { return a / 1000 != 0; } // fails: clang-14:0 clang-19:0 clang-22:0
int f123(s64 a) { return a / 1000 < 5; } // fails: clang-14:0 clang-19:0 clang-22:0
int f124(u64 a) { u64 q = a / 1000; if (q) tick(); return 0; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0g; missed clang-22:g (light optimisation)
int f125(u64 a, u64 b) { return a / b == 0; } // fails: clang-14:0 clang-19:0 clang-22:0
int f126(u64 a, u64 b) { return a / b > 0; } // fails: clang-14:0 clang-19:0 clang-22:0
int f127(u64 a, u32 b) { if (a / b) tick(); return 0; } // fails: clang-14:0 clang-19:0 clang-22:0
int f128(s64 a, s64 b) { return a / b == 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f129(u64 a, u64 b) { return a / b > 5; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f130(u64 a) { return 100000 / a > 5; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f131(u64 a) { return a % 1000 != 0; } // fails: gcc-12:0g12sz clang-14:z clang-19:z clang-22:z
int f132(u64 a) { return a % 1000 == 7; } // fails: gcc-12:0g12sz clang-14:z clang-19:z clang-22:z
int f133(s64 a) { return a % 1000 == 0; } // fails: gcc-12:0g12sz clang-14:z clang-19:z clang-22:z
int f134(s64 a) { return a % 1000 == 7; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f135(u64 a) { return a % 3 == 0; } // fails: gcc-12:0sz clang-14:z clang-19:z clang-22:z
int f136(u64 a) { return a % 1000 > 7; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f137(u64 a) { if (a % 1000) tick(); return 0; } // fails: gcc-12:0g12sz clang-14:z clang-19:z clang-22:z
int f138(u64 a, u64 b) { return a > ~0ULL / b; } // fails: clang-14:0 clang-19:0 clang-22:0
int f139(u64 a, u64 b) { return ~0ULL / b >= a; } // fails: clang-14:0 clang-19:0 clang-22:0
int f140(u64 a, u32 b) { return b && a > ~0ULL / b; } // fails: clang-14:0 clang-19:0 clang-22:0
int f141(u64 a, u64 b) { return a >= ~0ULL / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f142(s64 a, s64 b) { return a > 0x7fffffffffffffffLL / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f143(u64 a, u64 b) { return a && a * b / a != b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f144(u64 a, u64 b) { u64 p = a * b; use(p); return a && p / a != b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f145(s64 a, s64 b) { return a && a * b / a != b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f146(u64 a, u64 b) { return a - a % b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f147(u64 a) { return a / 1000 * 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f148(u64 a, u64 b) { u64 q = a / b; return a; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0g; missed clang-22:g (light optimisation)
u64 f149(u64 a, u64 b) { u64 q[2] = { a / b, a }; return q[1]; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0g; missed gcc-12:g clang-22:g (light optimisation)
u32 f150(u64 a) { return a % 1000 & 7; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f151(u64 a, u32 b) { return (a % 16) / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
struct T152 { u64 x : 20; }; u64 f152(struct T152 *p, u32 b) { return p->x / b; } // fails: none
struct T153 { u64 x : 32; }; u64 f153(struct T153 *p, u32 b) { return p->x / b; } // fails: none
struct T154 { u64 x : 20; }; u64 f154(struct T154 *p, u32 b) { return (u64)p->x / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
static u64 g155(u64 a, u64 b) { return a / b; } u64 f155(u32 a, u32 b) { return g155(a, b); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
static inline u64 g156(u32 a) { return a; } u64 f156(u32 a, u32 b) { return g156(a) / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
static __attribute__((noinline)) u64 g157(u64 a, u32 b) { return a / b; } u64 f157(u64 a) { return g157(a, 8) + g157(a + 1, 8); } // fails: gcc-12:0g1 clang-14:0 clang-19:0 clang-22:0
static u64 g158(u64 a, u32 b) { tick(); return a / b; } u64 f158(u64 a) { return g158(a, 8) + g158(a + 1, 16); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static u64 g159(u64 a, u32 b) { tick(); use(a); use(a + 1); use(a + 2); use(a + 3); use(a + 4); use(a + 5); use(a + 6); return a / b; } u64 f159(u64 a) { return g159(a, 8) + g159(a + 1, 16); } // fails: gcc-12:0g12sz clang-14:0sz clang-19:0sz clang-22:0sz; missed gcc-12:12sz clang-14:sz clang-19:sz clang-22:sz (inlining)
u64 g160(u64 a, u32 b) { return a / b; } u64 f160(u64 a) { return g160(a, 8); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f161(u64 a) { u64 s = 0; for (int i = 1; i < 5; i *= 2) s += a / i; return s; } // fails: gcc-12:0g clang-14:0g1z clang-19:0g1z clang-22:0g1z
u64 f162(void) { u64 s = 0; for (int i = 1; i < 5; i++) s += 100000000000ULL / i; return s; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
void f163(u32 n, u32 b) { for (u64 i = 0; i < n; i++) use(i / b); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g1 clang-22:0g1; missed clang-14:2sz (ranges in clang 14)
void f164(void) { for (u64 i = 0; i < 1000; i++) use(i % 77); } // fails: gcc-12:0sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f165(u64 a, int c) { if (__builtin_expect(c, 0)) return a / 3; return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f166(u64 a, int c) { if (c) { use(a / 3); die(); } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f167(u64 a, int c) { if (c) { printk("x"); return a / 3; } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f168(u64 a, int c) { printk("x"); return a / 3; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f169(u64 a, int c) { u64 q = a / 3; use(q); printk("x"); return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f170(u64 a, int c) { if (c) printk("x"); return a / 3; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f171(u64 a, int c) { u64 q = a / 3; if (c) printk("x", q); return 0; } // fails: gcc-12:012sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f172(u64 a, int c) { if (c) { use(a / 3); if (a) tick(); printk("x"); } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f173(u64 a, int c) { if (c) { printk("x"); if (a > 77) use(a / 3); } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
static __attribute__((noinline)) u64 g174(u64 a) { return a / 3; } __attribute__((cold)) u64 f174(u64 a) { return g174(a) + 1; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
static inline u64 g175(u64 a) { return a / 3; } __attribute__((cold)) u64 f175(u64 a) { return g175(a) + 1; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
static __attribute__((cold)) u64 g176(u64 a) { return a / 3; } u64 f176(u64 a) { return g176(a) + 1; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:sz clang-22:sz; missed gcc-12:1 (light optimisation)
__attribute__((noreturn)) void f177(u64 a) { use(a / 3); die(); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
void f178(u32 *p, u64 a) { *p /= (u64)(u32)a; } // fails: clang-14:0g1 clang-19:0g1 clang-22:0g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
void f179(u32 *p) { *p /= 1000ULL; } // fails: clang-14:0 clang-19:0 clang-22:0
void f180(s32 *p) { *p /= 1000LL; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f181(u64 a, u32 b) { a = (u32)a; a /= b; return a; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
u64 f182(u64 a, u32 b) { a &= 0xffff; return a / b; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f183(u64 a, u32 b) { if (b == 8) return a / b; return 0; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0g clang-14:0 clang-19:0 clang-22:0 (unoptimised code, light optimisation)
u64 f184(u64 a, u32 b) { switch (b) { case 8 : return a / b; case 16 : return a / b + 1; } return 0; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0g clang-14:0 clang-19:0 clang-22:0 (unoptimised code, light optimisation)
u64 f185(u64 a, u32 b) { if (b & (b - 1)) return 0; return a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
u64 f186(u64 a, u32 b) { if (a < b) return a % b; return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0; missed clang-14:2sz (ranges in clang 14)
u64 f187(u32 a, u32 b) { if (a < b && a > b) return use(1), (u64)a * a / b; return 0; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0 clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f188(u64 e) { u64 v = 0; while (v < e / 2) v += 1000; return v; } // fails: clang-14:g12sz clang-19:g12sz clang-22:g12sz; missed clang-22:g (light optimisation)
static inline u64 g189(u64 a, u64 b) { return a / b; } u64 f189(u64 a) { return a; } // fails: none
static __attribute__((used)) u64 g190(u64 a, u64 b) { return a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static u64 g191(u64 a, u64 b) { return a / b; } static void *T191[] = { g191 }; int f191(void) { return 0; } // fails: gcc-12:0; missed gcc-12:0 (unoptimised code)
static u64 g192(u64 a, u64 b) { return a / b; } static u64(*const T192[])(u64, u64) = { g192 }; u64 f192(u64 a) { return T192[0](a, 8); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static u64 g193(u64 a, u64 b) { return a / b; } u64 f193(u64 a) { u64(*p)(u64, u64) = g193; return p(a, 8); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0g; missed clang-22:g (light optimisation)
static u64 g194(u64 a, u64 b) { return a / b; } void h194(void *); void f194(void) { if (0) h194(g194); } // fails: gcc-12:0; missed gcc-12:0 (unoptimised code)
inline u64 g195(u64 a, u64 b) { return a / b; } u64 f195(u64 a) { return a; } // fails: none
extern inline __attribute__((gnu_inline)) u64 g196(u64 a, u64 b) { return a / b; } u64 f196(u64 a) { return g196(a, 4); } // fails: none
__attribute__((weak)) u32 g197(void) { return 8; } u64 f197(u64 a) { return a / g197(); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u32 g198(void) { return 8; } u64 f198(u64 a) { return a / g198(); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static __attribute__((noinline)) u32 g199(void) { return 8; } u64 f199(u64 a) { return a / g199(); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
const u32 T200 = 8; u64 f200(u64 a) { return a / T200; } // fails: gcc-12:0; missed gcc-12:0 (unoptimised code)
u32 T201 = 8; u64 f201(u64 a) { return a / T201; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static volatile u32 T202 = 8; u64 f202(u64 a) { return a / T202; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static u32 T203 = 8; void g203(void) { T203 = 16; } u64 f203(u64 a) { return a / T203; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
static u32 T204 = 8; void g204(void) { T204 = 8; } u64 f204(u64 a) { return a / T204; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
static u32 T205 = 8; u32 *g205(void) { return &T205; } u64 f205(u64 a) { return a / T205; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static u32 T206 = 8; static void g206(void) { T206 = 9; } u64 f206(u64 a) { return a / T206; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static int T207; u64 f207(u64 a, u64 b) { if (T207) return a / b; return 0; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static struct { u32 a, b; } T208 = { 1000, 8 }; u64 f208(u64 a) { return a / T208.b; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static const struct { u32 a, b; } T209 = { 1000, 8 }; static u64 g209(u64 a, const u32 *p) { return a / *p; } u64 f209(u64 a) { return g209(a, &T209.b); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static const u32 T210[] = { 4, 8 }; u64 f210(u64 a, int i) { return a / T210[i]; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static u32 T211[] = { 4, 8 }; u64 f211(u64 a) { return a / T211[1]; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f212(u64 a) { struct { u32 x, y; } s = { 8, 9 }; return a / s.x; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f213(u64 a) { u32 t[] = { 8, 9 }; return a / t[0]; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f214(u64 a) { static u32 d = 8; return a / d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f215(u64 a, u32 *p) { *p = 8; return a / *p; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0 clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f216(u64 a, u32 *p) { *p = 8; tick(); return a / *p; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f217(u64 a) { u32 d = 8; asm("" : "+r"(d)); return a / d; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f218(u64 a) { return a / __builtin_strlen("abcd"); } // fails: none
u64 f219(u64 a, u64 b) { return __builtin_choose_expr(1, a, a / b); } // fails: none
u64 f220(u64 a, u64 b) { return _Generic(a, u64 : a, default : a / b); } // fails: none
u64 f221(u64 a, u64 b) { return a; return a / b; } // fails: none
u64 f222(u64 a, u64 b) { die(); return a / b; } // fails: none
u64 f223(u64 a, u64 b) { if (a) { __builtin_unreachable(); return a / b; } return 0; } // fails: none
u64 f224(u64 a, u64 b) { if (a) { use(0); u64 q = a / b; __builtin_unreachable(); } return 0; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f225(u64 a, u64 b) { switch (sizeof(long)) { case 8 : return a / b; } return 0; } // fails: none
u64 f226(u64 a, u64 b, u32 c) { if (c > 0xffffffffULL) return a / b; return 0; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f227(u64 a, u64 b, u8 c) { if (c > 300) return a / b; return 0; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f228(u64 a, u64 b) { for (int i = 0; i < 0; i++) a /= b; return a; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f229(u64 a, u64 b) { return a / b * 0; } // fails: none
u64 f230(u64 a, u64 b) { return a / b - a / b; } // fails: none
u64 f231(u64 a, u64 b) { return a / b * b + a % b; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f232(u64 a, u64 b) { (void)(a / b); return 0; } // fails: none
static u64 T233; void f233(u64 a, u64 b) { T233 = a / b; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0; missed gcc-12:g (light optimisation)
static __attribute__((noinline)) int g234(u64 x) { tick(); return 0; } int f234(u64 a, u64 b) { return g234(a / b); } // fails: gcc-12:0g1 clang-14:0 clang-19:0 clang-22:0g; missed gcc-12:g1 clang-22:g (light optimisation)
static inline int g235(u64 x) { return 0; } int f235(u64 a, u64 b) { return g235(a / b); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static __attribute__((noinline)) u64 g236(u64 a, u64 b) { tick(); return a / b; } void f236(u64 a, u64 b) { g236(a, b); } // fails: gcc-12:0g1 clang-14:0 clang-19:0 clang-22:0; missed gcc-12:g1 (light optimisation)
static __attribute__((noinline)) u64 g237(u64 a, u64 b) { return a / b; } void f237(u64 a, u64 b) { g237(a, b); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static __attribute__((noinline)) u64 g238(u64 a, u32 b) { return a / b; } u64 f238(u64 a) { return g238(a, 1000); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static __attribute__((noinline)) u64 g239(u64 a, u32 b) { return a / b; } u64 f239(u64 a) { return g239(a, 10); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0sz clang-22:0sz
static __attribute__((noinline)) u64 g240(u64 a, u32 b) { return a / b; } static __attribute__((noinline)) u64 h240(u64 a, u32 b) { return g240(a, b) + 1; } u64 f240(u64 a) { return h240(a, 8); } // fails: gcc-12:0g1 clang-14:0 clang-19:0 clang-22:0
static u64 g241(u64 a, int w) { return w ? a / 1000 : a >> 3; } u64 f241(u64 a) { return g241(a, 0); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
void f242(u64 a, u64 b) { asm volatile("" : : "r"((u32)(a / b))); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f243(u64 a, u64 b) { return __builtin_constant_p(a / b); } // fails: none
int f244(u64 a, u64 b) { switch (a / 1000) { case 1 : tick(); case 5 : return 3; } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f245(u64 a, u64 b) { char x[a / b]; use((u32)x); return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f246(u64 a) { return a / 1024 / 1024; } // fails: none
u64 f247(u64 a) { return a / 1024 / 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f248(u64 a) { return a / 1024 / 3; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f249(u64 a) { return a / 1000 / 1024; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz; missed clang-19:0 clang-22:0 (unoptimised code)
u64 f250(u64 a) { return a % 1000 / 8; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f251(u64 a) { return a % 1024 / 1000; } // fails: gcc-12:0g12sz clang-14:0g1 clang-19:0g1 clang-22:0g1
u64 f252(u64 a) { return (u32)(a >> 32) / 1000; } // fails: none
u64 f253(u64 a) { return (u64)(u32)a / 1000; } // fails: clang-14:0g1 clang-19:0g1 clang-22:0g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
u64 f254(u64 a, u64 b) { return (u64)(u32)a / (u32)b; } // fails: clang-14:0g1 clang-19:0g1 clang-22:0g1; missed clang-14:g1 clang-19:g1 clang-22:g1 (light optimisation)
u64 f255(u32 a, u32 b) { return (u64)(a * b) / 1000; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f256(u32 a, u32 b) { return (u64)a * b / 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u32 f257(u32 a, u16 b) { return (u64)a / b; } // fails: clang-14:0 clang-19:0 clang-22:0
u32 f258(u32 a, u32 b) { return (s64)a / b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f259(u32 a) { return a / 1000LL; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f260(u32 a) { return a % 1000LL; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f261(u16 a) { return a / 1000ULL; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f262(u16 a) { return a / 100000ULL; } // fails: gcc-12:0g clang-14:0 clang-19:0; missed gcc-12:0g clang-14:0 clang-19:0 (unoptimised code, light optimisation)
u64 f263(u8 a) { return a % 7ULL; } // fails: clang-14:0 clang-19:0 clang-22:0
s64 f264(s16 a) { return a / 1000LL; } // fails: clang-14:0 clang-19:0 clang-22:0
s64 f265(s32 a) { return a / -1000LL; } // fails: clang-14:0 clang-19:0 clang-22:0
s64 f266(s32 a) { return a / 3000000000LL; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0g clang-14:0 clang-19:0 clang-22:0 (unoptimised code, light optimisation)
s64 f267(s32 a) { return a / 3000000000; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0g clang-14:0 clang-19:0 clang-22:0 (unoptimised code, light optimisation)
u64 f268(u32 a) { return a / 3000000000; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f269(u32 a) { const u64 d = 1000; return a / d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f270(u32 a) { u64 d = 1000; return a / d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
enum { T271 = 1ULL << 40 }; u64 f271(u32 a) { return T271 / a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f272(u32 a) { return ~0ULL / a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f273(u32 a) { return (1ULL << 32) / a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f274(u32 a) { return 0xffffffffULL / a; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f275(u64 a, int n) { return a / (2ULL << n); } // fails: none
u64 f276(u64 a, int n) { return a / (1ULL << n << 2); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0 (shifted divisors)
u64 f277(u64 a, int n) { return a / ((1ULL << n) * 8); } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f278(u64 a, int n) { return a / (3ULL << n); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f279(u64 a, int n) { return a / ((1ULL << n) - 1); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f280(u64 a, int n) { return a / (1UL << n); } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f281(u64 a, int n) { return a / (1LL << n); } // fails: none
u64 f282(u64 a, u64 b) { return a / (b & -b); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
u64 f283(u64 a, u64 b) { return a % (b & 8); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0; missed clang-19:0 clang-22:0 (unoptimised code)
s64 f284(s64 a) { return a / (-0x7fffffffffffffffLL - 1); } // fails: none
s64 f285(s64 a) { return a % -1; } // fails: none
s64 f286(s64 a) { return a % 2; } // fails: none
s64 f287(s64 a) { return a / 0x7fffffffffffffffLL; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f288(u64 a) { return a / 0xffffffffffffffffULL; } // fails: none
u64 f289(u64 a) { return a / 24; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f290(u64 a) { return a % 3600; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f291(u64 a) { return a / 1000000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f292(u64 a) { return a / 255; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f293(u64 a) { return a / 641; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f294(s64 a) { return a / 641; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f295(u64 a) { return a % 7 == 3; } // fails: gcc-12:0sz clang-14:z clang-19:z clang-22:z
int f296(u64 a) { return !(a % 86400); } // fails: gcc-12:0g12sz clang-14:z clang-19:z clang-22:z
int f297(u64 a) { u64 r = a % 1000; use(r); return r == 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f298(u64 a) { return (u32)(a / 1000) > 5; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f299(u64 a, u64 b) { return a / 1000 > b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f300(u64 a, u64 b) { return a / 1000 == b / 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f301(u64 a) { u64 q = a / 1000; return q > 5 && q < 100; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0g
int f302(u64 a, u64 b) { return b != 0 && ~0ULL / b < a; } // fails: clang-14:0 clang-19:0 clang-22:0
int f303(u64 a, u64 b) { if (a && b > ~0ULL / a) return -1; use(a * b); return 0; } // fails: clang-14:0 clang-19:0 clang-22:0
int f304(u64 a, u64 b) { return a > (~0ULL - 5) / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f305(u64 a) { return a > ~0ULL / 1000; } // fails: none
int f306(u32 a, u32 b) { return a > ~0ULL / b; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f307(u64 a, u64 b) { return a / b ?: 1; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
__attribute__((optimize("Os"))) u64 f308(u64 a) { return a / 3; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz; missed gcc-12:g12 (`optimize` attribute)
__attribute__((section(".init.text"))) u64 f309(u64 a) { return a / 7; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
__attribute__((cold)) u64 f310(u64 a); u64 f310(u64 a) { return a / 7; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f311(u64 a, int c) { if (c) return a / 7; printk("x"); return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f312(u64 a, int c) { if (c) { printk("x"); return 0; } return a / 7; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f313(u64 a, int c) { if (c) printk("%llu", a / 7); return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f314(u64 a) { printk("%llu", a / 7); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f315(u64 a, int n) { while (n--) printk("%llu", (a + n) / 7); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f316(u64 a, int c) { if (c) return; printk("%llu", a / 7); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f317(u64 a, int c) { if (c) die(); return a / 7; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f318(u64 a, int c) { if (c) { use(a / 7); __builtin_trap(); } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f319(u64 a) { for (;;) { use(a / 7); a++; } } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f320(u64 a) { for (int i = 0; i < 3; i++) a /= 1024; return a; } // fails: none
u64 f321(u64 a) { for (int i = 0; i < 3; i++) a /= 10; return a; } // fails: gcc-12:012sz clang-14:0g12sz clang-19:2sz clang-22:2sz
u64 f322(void) { u64 a = 10000000000ULL; for (int i = 0; i < 3; i++) a /= 1000; return a; } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
u64 f323(u64 a, u64 b, int n) { return a * b << n; } // fails: none
u64 f324(u64 a, int c) { return a / (c ? 2 : 1); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f325(u64 a, int c) { return a / (c ? 1 : 2); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f326(u64 a, int c) { return a / (c ? 4 : 1); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f327(u64 a, int c) { return a / (c ? 1 : 4); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f328(u64 a, int c) { return a / (c ? 4 : 2); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f329(u64 a, int c) { return a % (c ? 2 : 1); } // fails: gcc-12:0g1sz clang-14:0
u64 f330(u64 a, int c) { return a % (c ? 4 : 1); } // fails: gcc-12:0g1sz clang-14:0
s64 f331(s64 a, int c) { return a / (c ? 2 : 1); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f332(s64 a, int c) { return a / (c ? 4 : 1); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f333(s64 a, int c) { return a % (c ? 2 : 1); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f334(u64 a, int c) { return a / (c ? 10 : 1); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f335(u64 a, int c) { return a / (c ? 1000 : 1); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f336(u64 a, int c) { return a / (c ? 2ULL : 1ULL); } // fails: gcc-12:0g1sz clang-14:0 clang-19:0 clang-22:0
u64 f337(u64 a, int c) { return a / (c ? 8ULL : 16ULL); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f338(u64 a, int c) { u32 d = c ? 2 : 1; return a / d; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f339(u64 a, int c) { u32 d = 1; if (c) d = 2; tick(); return a / d; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f340(u64 a, int c) { u32 d = 1; if (c) { tick(); d = 2; } return a / d; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0g12sz clang-22:0
u64 f341(u64 a, int c) { u32 d = 1; if (c) d = 4; tick(); return a / d; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f342(u64 a, int c) { u32 d = 1; if (c) d = 4; return a / d; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f343(u64 a, _Bool c) { return a / (c + 1); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f344(u64 a, _Bool c) { return a / (c ? 2 : 1); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0; missed gcc-12:2 (choices of divisors)
u64 f345(u64 a, u32 c) { return a / (c & 4 ? 2 : 1); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f346(u64 a, u32 c) { return a / ((c & 1) + 1); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
u64 f347(u64 a, int c) { return a / (c == 1 ? 1 : c == 2 ? 2 : 4); } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f348(u64 a, int c) { return a / (c == 1 ? 8 : c == 2 ? 2 : 4); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f349(u64 a, int c) { u32 d; switch (c) { case 0: d = 1; break; case 1: d = 2; break; case 7: d = 4; break; default: d = 8; } return a / d; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0; missed gcc-12:2 clang-19:g12sz (choices of divisors)
u64 f350(u64 a, int c, u32 b) { return a / (c ? b : 1); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f351(u64 a, int c) { return a * 3 / (c ? 2 : 1) + 5; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f352(u64 a, int c) { use(a / (c ? 2 : 1)); tick(); use(a); return 0; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f353(u64 a, int c) { use(a / (c ? 4 : 1)); tick(); use(a); return 0; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:0 clang-22:0
u64 f354(u64 a, int c) { return a / (c ? 4 : 3); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f355(u64 a) { return a / 10 / 10; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
u64 f356(u64 a) { return a / 10 / 10 / 10; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
u64 f357(u64 a) { return a / 10 / 10 / 10 / 10; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
s64 f358(s64 a) { return a / 10 / 10 / 10; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f359(u64 a) { a /= 10; a /= 10; a /= 10; return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
u64 f360(u64 a) { a /= 10; use(a); a /= 10; use(a); a /= 10; return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
u64 f361(u64 a) { a /= 10; use(a); a /= 100; return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f362(u64 a) { return a / 2 / 5 / 100; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f363(u64 a) { return (a / 10 >> 2) / 100; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f364(u64 a) { return a / 10 / 10 % 10; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
u64 f365(u64 a) { return a / 1000000 / 1000000 / 1000000 / 1000; } // fails: gcc-12:0 clang-14:0 clang-19:0; missed gcc-12:0 clang-14:0 clang-19:0 (unoptimised code)
u64 f366(u64 a) { return a / 3 / 3 / 3; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:g12sz clang-22:g12sz
u64 f367(u64 a) { return a / 3 / 5 / 17; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f368(u64 a, u32 b, u32 *r) { *r = a % b; return a / b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f369(u64 a, u32 *r) { *r = a % 1000; return a / 1000; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f370(u64 a, u32 *r) { *r = a % 10; return a / 10; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f371(u64 a, int n) { u32 d = 1 << n; return a % d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f372(u64 a, int n) { u32 d = 1U << n; return a % d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f373(u64 a, int n) { return a / (u32)(1 << n); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f374(u64 a, int n) { return a / (8 * (1ULL << n)); } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f375(u64 a, int n) { u64 d = 1ULL << n; return a / (d * 8); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0; missed gcc-12:g12sz (shifted divisors)
u64 f376(u64 a, int n) { return a / (1ULL << 40 >> n); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
u64 f377(u64 a, u32 n) { return a / (1 << (n & 15)); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f378(u64 a, u8 n) { return a / (1 << n); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f379(u64 a, u64 b) { return a - a / b * b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f380(u64 a, u64 b) { return a / b * b + a % b; } // fails: clang-14:0 clang-19:0 clang-22:0
s64 f381(s64 a, s64 b) { return a / b * b + a % b; } // fails: clang-14:0 clang-19:0 clang-22:0
u64 f382(u64 a) { return a / 1000 * 1000 + a % 1000; } // fails: clang-14:0 clang-19:0 clang-22:0
s64 f383(s64 a) { return a / 8; } // fails: none
s64 f384(s64 a) { return a % 8; } // fails: none
s64 f385(s64 a) { return a / 2; } // fails: none
s64 f386(s64 a) { return a / -8; } // fails: none
s64 f387(s64 a) { return a / 4096; } // fails: none
s64 f388(s64 a) { return a / (1LL << 40); } // fails: none
s64 f389(s64 a) { return a < 0 ? 0 : a / 8; } // fails: none
s64 f390(u32 a) { s64 x = a; return x / 8; } // fails: none
s64 f391(s32 a) { s64 x = a; return x / 8; } // fails: none
u64 f392(u64 a) { return a / 8; } // fails: none
u64 f393(u64 a) { return a % 8; } // fails: none
static u64 g394(u64 a, u32 b) { return a / b; } u64 f394(u64 a) { return g394(a, 512); } u64 h394(u64 a) { return g394(a, 4096); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static inline u64 g395(u64 a, u32 b) { return a / b; } u64 f395(u64 a) { return g395(a, 512); } u64 h395(u64 a) { return g395(a, 4096); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static inline __attribute__((always_inline)) u64 g396(u64 a, u32 b) { return a / b; } u64 f396(u64 a) { return g396(a, 512); } u64 h396(u64 a) { return g396(a, 4096); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static u64 g397(u64 a, u32 b) { return a / b; } u64 f397(u64 a) { return g397(a, 512); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static inline u64 g398(u64 a, u32 b) { return a / b; } u64 f398(u64 a) { return g398(a, 512); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static inline u64 g399(u64 a, u32 b) { use(a); use(a + 1); use(a + 2); return a / b; } u64 f399(u64 a) { return g399(a, 512); } u64 h399(u64 a) { return g399(a, 4096); } // fails: gcc-12:0g clang-14:0z clang-19:0z clang-22:0z; missed gcc-12:g clang-14:z clang-19:z clang-22:z (light optimisation, smallest code)
static u64 g400(u64 a, u32 b) { use(a); use(a + 1); use(a + 2); return a / b; } u64 f400(u64 a) { return g400(a, 512); } u64 h400(u64 a) { return g400(a, 4096); } // fails: gcc-12:0g clang-14:0sz clang-19:0sz clang-22:0sz; missed clang-14:sz clang-19:sz clang-22:sz (inlining)
static u64 g401(u64 a, u32 b) { use(a); use(a + 1); use(a + 2); return a / b; } u64 f401(u64 a) { return g401(a, 512); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static u32 g402(void) { return 8; } u64 f402(u64 a) { return a / g402(); } u64 h402(u64 a) { return a % g402(); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static inline u32 g403(void) { return 8; } u64 f403(u64 a) { return a / g403(); } u64 h403(u64 a) { return a % g403(); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f404(u64 a) { const u32 d = 8; return a / d; } // fails: gcc-12:0
u64 f405(u64 a) { register u32 d = 8; return a / d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
static const u32 T406 = 8; u64 f406(u64 a) { return a / T406; } // fails: gcc-12:0; missed gcc-12:0 (unoptimised code)
u64 f407(u64 a, u64 b) { int on = 0; if (on) return a / b; return 0; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f408(u64 a, u32 n) { u32 d = 1 << (n & 15); return a / d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f409(u64 a, u32 n) { u32 d = 1 << (n & 15); return a % d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f410(u64 a, u8 n) { u32 d = 1 << n; return a % d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f411(u64 a, u32 n) { if (n > 8) return 0; u32 d = 1 << n; return a % d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f412(u64 a, u32 n) { u32 d = 4 << n; return a % d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f413(u64 a, u32 n) { u64 d = 1ULL << n; return a % (d * 8); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f414(u64 a, u32 n) { return a % (1ULL << n << 2); } // fails: gcc-12:0g12sz; missed gcc-12:0g12sz (shifted divisors)
u64 f415(u64 a, u32 n) { u32 d = 1U << n; return a % (d << 1); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f416(u64 a, u32 n) { u32 d = 1L << n; return a / d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f417(u64 a, u32 n) { u64 d = 1LL << n; return a / d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f418(u64 a, u32 n) { u32 d = 1ULL << n; return a / d; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
u64 f419(u64 a, u32 n) { u64 d = 1ULL << n; return a / (d << 2); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0; missed gcc-12:g12sz (shifted divisors)
u64 f420(u64 a, u32 n) { u32 d = 1; d <<= n; return a / d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f421(u64 a, u32 n) { int d = 1; d <<= n; return a / (u32)d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
u64 f422(u64 a, u32 n) { u16 d = 1 << n; return a / d; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0
u64 f423(u64 a, u32 n) { u64 d = 1LL << n; return a % d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f424(u64 a, u32 n) { return a % (u32)(1 << n); } // fails: gcc-12:0g12sz clang-14:0
u64 f425(u64 a, u32 n) { u32 d = 4U << n; return a % d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
u64 f426(u64 a, u32 n) { return (a & ((1 << n) - 1)) + a / (1U << n); } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
u64 f427(u64 a, u32 n, u32 m) { u32 d = 1 << n; return (a & ((1U << m) - 1)) + a / d; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
static inline u32 g428(u8 n) { return 1 << n; } u64 f428(u64 a, u8 n) { return a % g428(n); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
