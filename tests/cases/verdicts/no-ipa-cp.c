#include "common.h"
// flags: -fno-inline -fno-ipa-cp
static u64 g3(u64 a, u32 b) { return a / b; } u64 f3(u64 a) { return g3(a, 512); } u64 h3(u64 a) { return g3(a, 4096); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static inline __attribute__((always_inline)) u64 g4(u64 a, u32 b) { return a / b; } u64 f4(u64 a) { return g4(a, 512); } u64 h4(u64 a) { return g4(a, 4096); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static u64 g5(u64 a, u32 b) { return a / b; } u64 f5(u64 a) { return g5(a, 512); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
static u64 g6(u64 a, u32 b) { use(a); use(a + 1); use(a + 2); return a / b; } u64 f6(u64 a) { return g6(a, 512); } // fails: gcc-12:0g12sz clang-14:0 clang-19:0 clang-22:0
