typedef unsigned long T;
#pragma pack(push, 2)
struct __attribute__((aligned(8))) s { T a : 3, : 0; union { char b[2]; float c; }; int d[]; };
enum e { A = 1, B, };
static const struct s v = { .a = 1, .b = { [0 ... 1] = 'x' } };
int (*table[2])(int, ...), n = sizeof(T *) + __builtin_offsetof(struct s, b[1]);
_Static_assert(__builtin_types_compatible_p(typeof(n), int), "n");
old(a, b) char *b; { return a + *b + L"wide"[0]; }
