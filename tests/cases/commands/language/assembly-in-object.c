/* An object has no runner to explain a trap, so code that would need one is refused. */
static inline unsigned leaf(unsigned number)
{
	asm("cpuid" : "+a"(number) : : "ebx", "ecx", "edx");
	return number;
}

unsigned highest(void)
{
	asm volatile("" : : : "memory");
	return WANTED ? leaf(0) : 0;
}

asm(".section \".export_symbol\", \"a\"; .long highest; .previous");
#ifdef STARTS
asm(".section .init_array; .long highest; .previous");
#endif
