#include <linux/kernel.h>
#include <linux/math64.h>

struct s { u64 x[2]; u32 n; } *p;
u64 a, b, get(u64); u32 n; s64 s; int i;
void f(u64 *out, u64 rem) {
    out[0] = b + div_u64(a * 3, n) * 2;
    out[1] = div_u64(div_u64(a + b, n + 1), p->n);
    out[2] = div_s64((s64)-s, -i) - (i) - div_s64(s, (int)n);
    out[3] = get(div64_ul(p->x[n], sizeof(*p))) ?: ({ u32 rem; div_u64_rem(~a, n, &rem); (u64)rem; });
    if (n) *out = div_u64(*out, i ? n : 3u);
    out[4] = min(div_u64(a, n), b) + ({ u64 rem_; div64_u64_rem(rem, b, &rem_); rem_; });
    out[5] = div_u64(a, /* total */
             n);
    out[6] = 2 * (div_u64(a + 1, n + 1) * (n + 1)) + ({ __auto_type once_b = get(n); div64_u64(a, once_b) * once_b; });
    out[7] = div_s64(s + (i++) - 1, i++) + DIV_ROUND_CLOSEST_ULL(a, 1000);
    out[8] = ({ __auto_type once_a = get(a); __auto_type once_b = n; ({ typeof(once_a) q = div_u64(once_a, 1000), r = once_a - q * 1000; q * once_b + div_u64(r * once_b, 1000); }); });
}
