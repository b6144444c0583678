/* The keywords of C23 need no header. */
#include <stdbool.h>
#include <stdio.h>

constexpr int size = 3;
static_assert(size == 3 && alignof(bool) == 1);

int main(void)
{
	constexpr auto twice = size * 2;
	static char text[twice] = {};
	auto half = 0.5;
	typeof_unqual(size) n = true;
	char *none = nullptr;

	printf("%zu %g %d %d\n", sizeof text, half, ++n, !none);
}
