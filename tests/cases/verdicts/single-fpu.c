#include "common.h"
// flags: -mfloat-abi=hard -mfpu=vfpv3xd
float f3(float a, float b) { return a * b + a / b; } // fails: none
double f4(double a, double b) { return a * b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f5(float a) { return a; } // fails: none
int f6(double a) { return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
float f7(u32 a) { return a; } // fails: none
float f8(u64 a) { return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
s64 f9(float a) { return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
double f10(float a) { return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
float f11(double a) { return a; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f12(float a, float b) { return a < b; } // fails: none
int f13(double a, double b) { return a < b; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
float f14(float a) { return a * 0.1; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
float f15(float a) { return a * 0.5; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
float f16(float a, float b) { return (double)a + b; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
int f17(float a) { return a > 0.5; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
int f18(float a) { return a > 0.1; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
int f19(float a) { return (double)a; } // fails: clang-14:0 clang-19:0 clang-22:0; missed clang-14:0 clang-19:0 clang-22:0 (unoptimised code)
float f20(int a) { return (double)a; } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0; missed gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0 (floating point)
