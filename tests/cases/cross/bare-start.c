/* All that a workload needs on ARM Linux without libc and libgcc. It exits with 0 if bench(ROUNDS) is RESULT. */
unsigned long long bench(unsigned int rounds);

void _start(void)
{
	int wrong = bench(ROUNDS) != RESULT;
	register int status asm("r0") = wrong;
	register int exit_call asm("r7") = 1;

	asm volatile("svc 0" : : "r"(status), "r"(exit_call));
}

void *memset(void *to, int byte, unsigned int size)
{
	while (size--)
		((volatile char *)to)[size] = byte;
	return to;
}

void *memcpy(void *to, const void *from, unsigned int size)
{
	while (size--)
		((volatile char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memmove(void *to, const void *from, unsigned int size)
{
	if (to > from)
		return memcpy(to, from, size);
	for (unsigned int i = 0; i < size; i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
	return to;
}

/* The quotient goes back in r0 and the remainder in r1, like the halves of a 64-bit result. */
static unsigned long long both(unsigned int quotient, unsigned int remainder)
{
	return (unsigned long long)remainder << 32 | quotient;
}

unsigned long long __aeabi_uidivmod(unsigned int number, unsigned int divisor)
{
	unsigned int quotient = 0;

	for (int bit = 31; bit >= 0; bit--) {
		if (number >> bit >= divisor) {
			number -= divisor << bit;
			quotient |= 1u << bit;
		}
	}
	return both(quotient, number);
}

unsigned long long __aeabi_idivmod(int number, int divisor)
{
	unsigned long long sizes = __aeabi_uidivmod(number < 0 ? 0u - number : number, divisor < 0 ? 0u - divisor : divisor);
	unsigned int quotient = sizes, remainder = sizes >> 32;

	return both((number ^ divisor) < 0 ? -quotient : quotient, number < 0 ? -remainder : remainder);
}

unsigned int __aeabi_uidiv(unsigned int number, unsigned int divisor)
{
	return __aeabi_uidivmod(number, divisor);
}

int __aeabi_idiv(int number, int divisor)
{
	return __aeabi_idivmod(number, divisor);
}
