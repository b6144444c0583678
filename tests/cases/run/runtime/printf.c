// run: integers() == 0
// output: [-42] [   42] [42   ] [00042] [+42] [ 42] [  042] [] [-0042]
// output: [ff] [0XFF] [0x00ff] [017] [0] [4294967295] [-1] [255] [65535]
// output: [-9223372036854775808] [18446744073709551615] [7] [123456789abcdef]
// run: text() == 12
// output: [abc] [ab] [  abc] [a    ] [x] [%] [(nil)] [0x10]
// run: floats() == 0
// output: [1.500000] [2] [0.1] [-0001.25] [1.234568e+04] [1E-10] [inf] [-INF] [2.500000]
// output: [100000] [1e+06] [0.0001] [1e-05] [0] [1.00000] [0x1.8p+1] [0x2p+0]
// run: listed() == 9
// output: 1 2 3.5,
#include <stdarg.h>
#include <stdio.h>

int integers(void)
{
	printf("[%d] [%5d] [%-5d] [%05d] [%+d] [% d] [%5.3d] [%.0d] [%05d]\n", -42, 42, 42, 42, 42, 42, 42, 0, -42);
	printf("[%x] [%#X] [%#06x] [%#o] [%#x] [%u] [%hhd] [%hhu] [%hu]\n", 255, 255, 255, 15, 0, -1, 255, -1, -1);
	printf("[%lld] [%llu] [%zu] [%llx]\n", 1LL << 63, -1LL, sizeof(char[7]), 0x123456789abcdefLL);
	return 0;
}

int text(void)
{
	int written;

	printf("[%s] [%.2s] [%n%*s] [%*.*s] [%c] [%%] [%p] [%p]\n", "abc", "abc", &written, 5, "abc", -5, 1, "abc", 'x',
	       NULL, (void *)16);
	return written;
}

int floats(void)
{
	printf("[%f] [%.0f] [%.1f] [%08.2f] [%e] [%G] [%f] [%F] [%Lf]\n", 1.5, 2.5, 0.05, -1.25, 12345.678, 1e-10,
	       __builtin_inf(), -__builtin_inf(), 2.5L);
	printf("[%g] [%g] [%g] [%g] [%g] [%#g] [%a] [%.0a]\n", 1e5, 1e6, 1e-4, 1e-5, 0.0, 1.0, 3.0, 1.5);
	return 0;
}

static int format(char *to, size_t size, const char *template, ...)
{
	va_list list;

	va_start(list, template);
	return vsnprintf(to, size, template, list);
}

int listed(void)
{
	char buffer[9];
	int length = format(buffer, sizeof(buffer), "%d %lld %g,%s", 1, 2LL, 3.5, "x");

	puts(buffer);
	return length;
}
