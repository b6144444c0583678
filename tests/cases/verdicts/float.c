#include "common.h"

int f3(int a) { return a > 1.5; } // fails: clang-14:0 clang-19:0 clang-22:0
int f4(int a) { return a == 2.0; } // fails: clang-14:0 clang-19:0 clang-22:0
int f5(u32 a) { return a < 1e6; } // fails: clang-14:0 clang-19:0 clang-22:0
int f6(s64 a) { return a > 1e6; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f7(int a) { return a > 1.5f; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f8(s16 a) { return a > 1.5f; } // fails: clang-14:0 clang-19:0 clang-22:0
int f9(int a, int b) { return (double)a < (double)b; } // fails: clang-14:0 clang-19:0 clang-22:0
int f10(int a) { return (double)a; } // fails: gcc-12:0; missed gcc-12:0 (unoptimised code)
int f11(int a) { return a * 1.0; } // fails: gcc-12:0; missed gcc-12:0 (unoptimised code)
int f12(int a) { return a * 2.0; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f13(s16 a, s16 b) { return (double)a + b; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
int f14(int c) { return (c ? 1.5 : 2.5) * 10; } // fails: gcc-12:0g1sz clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0g1sz (floating point)
int f15(int c) { return c ? 1e3 : 1e6; } // fails: clang-14:0 clang-19:0 clang-22:0
int f16(int c, int d) { return c ? 1e3 : d; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0 (unoptimised code)
void f17(double *p) { *p = -*p; } // fails: none
void f18(double *p) { *p = __builtin_fabs(*p); } // fails: none
void f19(double *p) { *p = 1.5; } // fails: none
void f20(double *p) { *p *= 1.0; } // fails: none
void f21(double *p, float *q) { *p = *q; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f22(double *p) { return *p != 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f23(u64 a) { return a / (u64)1e3; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
u64 f24(u64 a) { return a / (u64)1024.0; } // fails: none
double f25(double a) { return a; } // fails: none
double f26(double a, double b) { return a + b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
double f27(int a) { return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
float f28(u64 a) { return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f29(double *p, int c) { *p = c ? 1.0 : 2.5; } // fails: none
void f30(int a) { double d = a * 1.5; } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0g; missed clang-22:g (light optimisation)
void f31(int a) { if (0) use(a * 1.5); } // fails: none
int f32(int a) { double k = 1.5; return a * (int)(k * 2); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
static inline int g33(double k) { return k * 100; } int f33(int a) { return a * g33(1.5) + g33(2.5); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static const double T34 = 2.5; int f34(int a) { return a + (int)T34; } // fails: gcc-12:0; missed gcc-12:0 (unoptimised code)
int f35(u32 a) { return a >= 0.5 * 10; } // fails: clang-14:0 clang-19:0 clang-22:0
int f36(u8 a) { return a < 2.5f; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0g12sz (floating point)
int f37(int a) { return a + 1 > 1e3; } // fails: clang-14:0 clang-19:0 clang-22:0
int f38(int a) { return a * 0.5 > 10; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f39(int a, double *p) { return a > *p; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f40(double *p) { return !*p; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f41(double *p) { return *p < *p; } // fails: none
int f42(float *p) { return *p; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f43(double *p) { ++* p; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f44(double *p) { *p /= 2; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f45(double *p) { *p += 0.0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f46(int *p) { *p *= 1.5; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void f47(float *p) { *p = (double)*p; } // fails: none
u32 f48(float *p) { union { float x; u32 u; } v = { *p }; return v.u; } // fails: none
void h49(double); void f49(double *p) { h49(*p); } // fails: none
void h50(int, ...); void f50(float *p) { h50(1, *p); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
void h51(double); void f51(void) { h51(3); } // fails: none
