// run: f(1) == 1100
#define is_constexpr(x) (sizeof(int) == sizeof(*(8 ? ((void *)((long)(x) * 0l)) : (int *)8)))
int f(int x)
{
	const int fixed = 3;
	return is_constexpr(2 + 2) * 1000 + is_constexpr(sizeof x) * 100 + is_constexpr(x) * 10 + is_constexpr(fixed);
}
