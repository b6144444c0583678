/* The call is direct, and its argument constant, only after inlining or a load of a constant. */
void __bad_udelay(void), spin(unsigned);

static inline void delay(unsigned microseconds)
{
	if (__builtin_constant_p(microseconds) && microseconds > 2000)
		__bad_udelay();
	spin(microseconds);
}

static void wait_with(void (*how)(unsigned)) { how(LENGTH); }
static const struct { void (*delay)(unsigned); } operations = { delay };

void settle(void)
{
#ifdef TABLE
	operations.delay(LENGTH);
#else
	wait_with(delay);
#endif
}
