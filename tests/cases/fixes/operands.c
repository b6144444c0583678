#include <linux/kernel.h>
#include <linux/math64.h>

struct s { u64 x[2]; u32 n; } *p;
u64 a, b, get(u64); u32 n; s64 s; int i;
void f(u64 *out, u64 rem) {
    out[0] = b + a * 3 / n * 2;
    out[1] = (a + b) / (n + 1) / p->n;
    out[2] = (s64)-s / -i - (i) - s / (int)n;
    out[3] = get(p->x[n] / sizeof(*p)) ?: ~a % n;
    if (n) *out /= i ? n : 3u;
    out[4] = min(a / n, b) + rem % b;
    out[5] = a /* total */ /
             n;
    out[6] = 2 * rounddown(a + 1, n + 1) + rounddown(a, get(n));
    out[7] = DIV_ROUND_UP(s, i++) + DIV_ROUND_CLOSEST(a, 1000);
    out[8] = mult_frac(get(a), n, 1000);
}
