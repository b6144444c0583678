#include "common.h"
// flags: -fno-inline-functions
static u64 g3(u64 a, u32 b) { return a / b; } u64 f3(u64 a) { return g3(a, 512); } u64 h3(u64 a) { return g3(a, 4096); } // fails: gcc-12:0g clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static inline u64 g4(u64 a, u32 b) { return a / b; } u64 f4(u64 a) { return g4(a, 512); } u64 h4(u64 a) { return g4(a, 4096); } // fails: gcc-12:0 clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static inline __attribute__((always_inline)) u64 g5(u64 a, u32 b) { return a / b; } u64 f5(u64 a) { return g5(a, 512); } u64 h5(u64 a) { return g5(a, 4096); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static u64 g6(u64 a, u32 b) { return a / b; } u64 f6(u64 a) { return g6(a, 512); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static inline u64 g7(u64 a, u32 b) { return a / b; } u64 f7(u64 a) { return g7(a, 512); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
static inline u64 g8(u64 a, u32 b) { use(a); use(a + 1); use(a + 2); return a / b; } u64 f8(u64 a) { return g8(a, 512); } u64 h8(u64 a) { return g8(a, 4096); } // fails: gcc-12:0g clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz; missed gcc-12:g (light optimisation)
static u64 g9(u64 a, u32 b) { use(a); use(a + 1); use(a + 2); return a / b; } u64 f9(u64 a) { return g9(a, 512); } u64 h9(u64 a) { return g9(a, 4096); } // fails: gcc-12:0g clang-14:0g12sz clang-19:0g12sz clang-22:0g12sz
static u64 g10(u64 a, u32 b) { use(a); use(a + 1); use(a + 2); return a / b; } u64 f10(u64 a) { return g10(a, 512); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static u32 g11(void) { return 8; } u64 f11(u64 a) { return a / g11(); } u64 h11(u64 a) { return a % g11(); } // fails: gcc-12:0g clang-14:0 clang-19:0 clang-22:0
static inline u32 g12(void) { return 8; } u64 f12(u64 a) { return a / g12(); } u64 h12(u64 a) { return a % g12(); } // fails: gcc-12:0 clang-14:0 clang-19:0 clang-22:0
