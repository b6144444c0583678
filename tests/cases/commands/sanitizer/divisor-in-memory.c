/* The checks come between the store and the load, and must not change the policy's verdict. */
typedef unsigned long long u64;

u64 divide(u64 *divisor, u64 number)
{
	*divisor = DIVISOR;
	return number / *divisor;
}

int main(void)
{
	static u64 divisor, *volatile at = &divisor;
	volatile u64 number = 1ULL << 40;

	return divide(at, number) >> 32;
}
