#include "common.h"

int f3(u64 a) { return __builtin_popcountll(a); } // fails: gcc-12:0g12sz
int f4(u32 a) { return __builtin_popcount(a) == 1; } // fails: gcc-12:0g12sz
int f5(u32 a) { return __builtin_parity(a); } // fails: gcc-12:0g12sz
int f6(u64 a) { return __builtin_parityll(a); } // fails: gcc-12:0g12sz
int f7(u64 a) { return __builtin_ffsll(a); } // fails: gcc-12:0g12sz
int f8(u32 a) { return __builtin_ffs(a); } // fails: none
int f9(u64 a) { return __builtin_ctzll(a) + __builtin_clzll(a); } // fails: none
int f10(u32 a) { return __builtin_clrsb(a); } // fails: gcc-12:sz
int f11(u64 a) { return __builtin_clrsbll(a); } // fails: gcc-12:0g12sz
u64 f12(u64 *p) { return __atomic_load_n(p, 0); } // fails: none
void f13(u64 *p) { __atomic_store_n(p, 1, 0); } // fails: none
u32 f14(u32 *p) { return __atomic_load_n(p, 0); } // fails: none
u32 f15(u32 *p) { return __atomic_load_n(p, 5); } // fails: none
void f16(u32 *p) { __atomic_store_n(p, 1, 0); } // fails: none
u32 f17(u32 *p) { return __atomic_fetch_add(p, 1, 0); } // fails: none
u32 f18(u32 *p) { return __sync_fetch_and_add(p, 1); } // fails: none
u64 f19(u64 *p) { return __sync_fetch_and_add(p, 1); } // fails: none
u64 f20(u64 *p) { return __sync_val_compare_and_swap(p, 1, 2); } // fails: none
struct T21 { int a; u64 b; }; u64 f21(struct T21 *p) { return __atomic_exchange_n(&p->b, 1, 0); } // fails: none
void f22(void) { __sync_synchronize(); } // fails: none
int f23(void) { return __builtin_popcount(0xff); } // fails: none
static inline int g24(u32 x) { return __builtin_popcount(x); } int f24(void) { return g24(7); } // fails: gcc-12:0
int f25(u32 a) { return __builtin_constant_p(a) ? __builtin_popcount(a) : 0; } // fails: none
int f26(unsigned long a) { return __builtin_popcountl(a); } // fails: gcc-12:0g12sz
u64 f27(u64 a) { return __builtin_bswap64(a); } // fails: none
