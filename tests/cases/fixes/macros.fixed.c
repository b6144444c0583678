#include <linux/kernel.h>
#include <linux/math64.h>

#define PER(x) (div_u64(x, 1000))
#define MIXED(x) ((x) / 1000)
#define CONSTANT(x) ((x) / 1000)
#define HIDDEN(x) ((x) / 1000)
#define BARE(x) x / 1000
#define SUM 1000 + 1
#define SQUARE(x) x * x
u64 a, b, table[] = { CONSTANT(5000ULL) }; u32 n; s64 s;
void f(u64 *out) {
    out[0] = PER(a) + PER(a + b);
    out[1] = MIXED(a) + MIXED(s);
    out[2] = CONSTANT(a) + HIDDEN(b);
#ifdef OTHER
    out[3] = HIDDEN(s);
#endif
    out[4] = BARE(a + b);
    out[5] = a / SUM;
    out[6] = SQUARE(a / n);
    out[7] = 2 *
#ifdef OTHER
        s *
#endif
        a / n;
    *out++ /= n;
}
