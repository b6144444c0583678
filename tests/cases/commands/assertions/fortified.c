/* The size of the buffer is known only once the checking wrapper is inlined. */
void __write_overflow(void) __attribute__((error("the write goes past the object")));
void fill(void *, unsigned long);

static inline __attribute__((always_inline)) void checked_fill(void *to, unsigned long count)
{
	unsigned long size = __builtin_object_size(to, 0);

	if (__builtin_constant_p(size < count) && size < count)
		__write_overflow();
	fill(to, count);
}

void local(void) { char name[16]; checked_fill(name + 4, COUNT); }
void unknown(char *name) { checked_fill(name, 1000); }
