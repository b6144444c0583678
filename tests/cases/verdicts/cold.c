#include "common.h"
extern u32 debug;
void f3(u64 a, u32 *p) { if (debug > 1) printk("a"); p[2] = a / 10; if (debug > 1) printk("b"); } // fails: gcc-12:02sz clang-14:0g12sz clang-19:sz clang-22:sz
void f4(u64 a, u32 *p) { if (debug > 1) printk("a"); p[0] = a / 10; if (debug > 1) printk("b"); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
void f5(u64 a, u32 *p) { if (debug > 1) printk("a"); use(a / 10); if (debug > 1) printk("b"); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
void f6(u64 a, u32 *p, int c) { if (c) printk("a"); use(a / 10); if (c) printk("b"); } // fails: gcc-12:01sz clang-14:0g12sz clang-19:sz clang-22:sz; missed gcc-12:1 (cold paths)
void f7(u64 a, u32 *p, int c) { if (c > 1) printk("a"); use(a / 10); if (c > 2) printk("b"); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
void f8(u64 a, u32 *p, int c, int d) { if (c) printk("a"); if (d) { use(a / 10); if (c) printk("b"); } } // fails: gcc-12:012sz clang-14:0g12sz clang-19:sz clang-22:sz; missed gcc-12:12 (cold paths)
struct T9 { u32 a, d, x; }; void f9(u64 a, struct T9 *p) { if (p->d) printk("a"); p->x = a / 10; if (p->d) printk("b"); } // fails: gcc-12:02sz clang-14:0g12sz clang-19:sz clang-22:sz
struct T10 { u32 a, d, x; }; void f10(u64 a, struct T10 *p) { if (debug & 4) printk("a"); p->x = a / 10; if (debug & 4) printk("b"); } // fails: gcc-12:02sz clang-14:0g12sz clang-19:sz clang-22:sz
struct T11 { u32 a, d, x; }; void f11(u64 a, struct T11 *p) { if (debug > 1) printk("a"); p->x = a / 10; if (debug > 1) printk("b"); } // fails: gcc-12:02sz clang-14:0g12sz clang-19:sz clang-22:sz
struct T12 { u32 a, d, x; }; void f12(u64 a, struct T12 *p) { if (debug > 1) printk("a"); p->a = a / 10; if (debug > 1) printk("b"); } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
struct T13 { u32 a, d, x; }; void f13(u64 a, struct T13 *p) { if (debug > 1) printk("a"); if (p->d) { p->x = a / 10; if (debug > 1) printk("b"); } } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f14(u64 a, int c) { if (c) printk("a"); u64 q = a / 10; if (c) printk("b"); return q; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:sz clang-22:sz; missed gcc-12:g1 (cold paths)
u64 f15(u64 a) { if (debug) printk("a"); u64 q = a / 10; if (debug) printk("b", q); return q; } // fails: gcc-12:01sz clang-14:0g12sz clang-19:sz clang-22:sz; missed gcc-12:1 (cold paths)
u64 f16(u64 a, int c) { if (c) { printk("a"); a = 5; } return a / 10; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f17(u64 a, int c) { if (c) { use(a / 10); } else printk("a", a / 10); return 0; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f18(u64 a, int c) { if (c) printk("a", a / 10); return a / 10; } // fails: gcc-12:0g1sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f19(u64 a, int c) { use(a / 10); if (c) printk("a", a / 10); return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f20(u64 a, int c) { u64 q = a / 10; if (c) printk("a", q); return q; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f21(u64 a, int c) { tick(); printk("a"); return a / 10; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f22(u64 a, int c) { if (c) return 0; tick(); printk("a"); return a / 10; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f23(u64 a, int c) { if (c) tick(); printk("a"); return a / 10; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz; missed gcc-12:g12 (cold paths)
u64 f24(u64 a, int c) { if (c) tick(); use(a / 10); printk("a"); return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f25(u64 a, int c) { if (c) use(a / 10); printk("a"); return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f26(u64 a, int c) { printk("a"); if (c) use(a / 10); return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f27(u64 a, int c) { tick(); printk("a"); if (c) use(a / 10); return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f28(u64 a, int c) { if (c) { tick(); use(a / 10); tick(); printk("a"); } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f29(u64 a, int c) { if (c) { use(a / 10); printk("a"); } else printk("b"); return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f30(u64 a, int c) { if (c) { printk("a"); use(a / 10);  } else printk("b"); return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz; missed gcc-12:g12 (cold paths)
u64 f31(u64 a, int c) { while (c--) { use(a++ / 10); printk("a"); } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f32(u64 a, int c) { while (c--) { if (a & 1) printk("a", a / 10); a += c; } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f33(u64 a, int c) { while (c--) use(a++ / 10); printk("a"); return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f34(u64 a, int c) { switch (c) { case 1: printk("a", a / 10); break; case 2: tick(); break; case 5: use(1); } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f35(u64 a, int c) { if (c) { use(a / 10); __builtin_unreachable(); } return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f36(u64 a, int c) { if (__builtin_expect(c, 1)) printk("a", a / 10); return 0; } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
u64 f37(u64 a, int c) { if (__builtin_expect(c, 1)) { use(a / 10); die(); } return 0; } // fails: gcc-12:0sz clang-14:0g12sz clang-19:sz clang-22:sz
static __attribute__((noinline)) u64 g38(u64 a) { return a / 10; } void f38(u64 a, int c) { if (c) printk("a", g38(a)); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
static __attribute__((noinline)) void g39(u64 a) { printk("a"); } void f39(u64 a, int c) { if (c) { g39(a); use(a / 10); } } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
__attribute__((hot)) void f40(u64 a, int c) { if (c) printk("a", a / 10); } // fails: gcc-12:0g12sz clang-14:0g12sz clang-19:sz clang-22:sz
struct T41 { u32 a, on, x; }; void f41(u64 a, struct T41 *p) { if (debug > 1) printk("a"); if (p->on) { p->on |= 4; p->x = a / 10; if (debug > 1) printk("b"); } if (debug > 1) printk("c"); } // fails: gcc-12:02sz clang-14:0g12sz clang-19:sz clang-22:sz
