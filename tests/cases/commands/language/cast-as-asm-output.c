/* The kernel's longlong.h casts its outputs. gcc allows that only where the bits stay the same. */
unsigned long high(unsigned long a, unsigned long b)
{
	unsigned long upper;

	asm("mulu%.l %2,%0:%1" : "=d" ((TYPE)(upper)), "+d" (a) : "dmi" (b));
	return upper;
}
