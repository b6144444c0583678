// run: f(5) == 7
// run: sizes() == 1
_Static_assert(__builtin_strlen("four") == 4, "");
int f(int n) { char *p = __builtin_alloca(n), q[8]; __builtin_memset(p, 7, n); return *(char *)__builtin_memcpy(q, p + 1, n - 1); }
int sizes(void)
{
	struct { char head[4], tail[12]; } s;
	return __builtin_object_size(s.head + 1, 0) == 15 && __builtin_object_size(s.head, 1) == 4;
}
