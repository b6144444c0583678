// run: f() == 1
struct wide { char c; long long x; };
struct gap { char c; int : 0; char d; };
struct straddle { char c; long long x : 60; };
typedef int __attribute__((aligned(1))) loose;
struct lowered { char c; loose x; };
_Static_assert(sizeof(struct lowered) == 5, "");
#if defined __i386__
_Static_assert(sizeof(struct wide) == 12 && sizeof(struct straddle) == 12, "");
_Static_assert(_Alignof(long long) == 4 && __alignof__(long long) == 8, "");
_Static_assert(sizeof(struct gap) == 5 && sizeof(long double) == 12, "");
#elif defined __arm__
_Static_assert(sizeof(struct wide) == 16 && sizeof(struct straddle) == 16, "");
_Static_assert(sizeof(struct gap) == 8 && sizeof(long double) == 8, "");
#else
_Static_assert(sizeof(struct wide) == 16 && sizeof(struct straddle) == 16, "");
_Static_assert(sizeof(struct gap) == 5 && sizeof(long double) == 16, "");
#endif
int f(void) { struct gap g; return &g.d - &g.c == 4; }
