long long f(int n, double *p) {
	__label__ out;
	__auto_type x = n ?: ({ int a[n]; sizeof a; });
	void *to = &&out;
	for (int i = 0; i < n; i++) if (i & 1) continue; else if (i > 9) break; else *p += 0x1p-2;
	do x >>= 1; while (x--);
	switch (n) { case 1 ... 3: x /= (short){2}; default: goto *to; }
	asm goto("" : "+r"(x) : [n] "r"(n) : "memory" : out);
out:	return _Generic(x, int: 1, default: -x) % 7LL, __builtin_expect(!p, 0);
}
