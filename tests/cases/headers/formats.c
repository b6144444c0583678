/* The kernel's `snprintf` and `sscanf`, which differ from the C library's. */
#include <linux/kernel.h>
#include <linux/printk.h>
#include <linux/string.h>

static void formatted(const char *format, ...)
{
	char whole[64], cut[4];
	va_list list;

	va_start(list, format);
	printk("%s: %d [%s]", format, vsnprintf(whole, sizeof(whole), format, list), whole);
	va_end(list);
	va_start(list, format);
	pr_cont(" %d [%s]\n", vscnprintf(cut, sizeof(cut), format, list), cut);
	va_end(list);
}

static void printing(void)
{
	static const char *const specs[] = {
		"", "#", "+", " ", "6", "-6", "06", "-06", ".0", ".", ".3", "06.3",
		"#06", "#.3", "hh", "h",
	};
	static const int values[] = { 0, 8, -300 };
	char format[16], buffer[8];

	for (int spec = 0; spec < ARRAY_SIZE(specs); spec++) {
		for (const char *letter = "diuoxX"; *letter; letter++) {
			sprintf(format, "%%%s%c", specs[spec], *letter);
			for (int value = 0; value < ARRAY_SIZE(values); value++)
				formatted(format, values[value]);
		}
	}
	formatted("%ld %lld %Lx %zd %td", -1L, S64_MIN, U64_MAX, (ssize_t)-2, (ptrdiff_t)-3);
	formatted("%*d|%.*d|%.*s|%.s", -4, 1, -1, 0, -1, "gone", "kept");
	formatted("%3c|%-3c|%5s|%-5.2s|%05s|%5%", 'a', 'b', "cd", "efg", "h");
	formatted("%s|%.3s|%s", NULL, NULL, (char *)5);
	printk("%d\n", snprintf(NULL, 0, "%d", 123));
	printk("%d [%s]\n", scnprintf(buffer, 3, "%d", 123), buffer);
}

#if __has_include(<linux/ioport.h>)
#include <linux/ioport.h>
#else
struct resource { resource_size_t start, end; unsigned long flags; };
#endif

static void pointers(void)
{
	static const u8 bytes[] = { 10, 0, 7, '"', 'a', '\\', 0, 0, 0, 0, 0x1b, 0x80, 0, 0, 0, 0xe9 };
	static const u16 four[] = { 2, 0x5000, 0x0201, 0x0403 };
	static const u16 six[14] __aligned(4) = { 10, 0x5000, 0xffff, 0x100, 0x0120, [11] = 0x100, 7 };
	static const ulong kinds[] = { 0x100, 0x302200, 0x20000200, 0x10000400, 0x800, 0x1000, 0 };
	u32 code = 0xb2310a4e;

	formatted("%pI4 %pi4 %pI4h %pI4b %pM", bytes, bytes, bytes, bytes, bytes);
	formatted("%pI6 %pm", bytes, bytes);
	formatted("%pI6c %pi6", bytes, bytes);
	formatted("%pISp %piSl %pIS", four, four, kinds);
	formatted("%pISc %pISpfsc", six, six);
	formatted("%pUb %4phC|%*ph|", bytes, bytes, 0, bytes);
	formatted("%16pE|%pE|%*pE", bytes, bytes, 0, bytes);
	formatted("%6pEa %6pEhp %6pEcn", bytes, bytes, bytes);
	formatted("%p4cc %pM %pI4", &code, NULL, ERR_PTR(-EIO));
	for (int at = 0; at < ARRAY_SIZE(kinds); at++) {
		struct resource resource = { .start = 16, .end = at % 2 ? 255 : 16, .flags = kinds[at] };

		formatted("%pR", &resource);
		formatted("%pr", &resource);
	}
}

static void scanning(void)
{
	static const char *const formats[] = {
		"%d%n", "%u%n", "%i%n", "%x%n", "%o%n", "%1d%n", "%2x%n", "%hhd%n", "%hu%n",
		"%lld%n", "%zu%n", "%s%n", "%2s%n", "%c%n", "%3c%n", "%4[0-9]%n",
		"%4[^ ]%n", "%[12]%n", "%*d %d%n",
		"%*s%n", " %%%d%n", "1%d%n", "%f%n", "%0d%n", "%td%n",
	};
	static const char *const texts[] = {
		"", " ", "+5", "-5", "-", "12 34", "0x1f", "0x", "0xg", "019", " %7", "1-0", "ff",
		"99999999999999999999",
	};

	for (int format = 0; format < ARRAY_SIZE(formats); format++) {
		printk("%s", formats[format]);
		for (int text = 0; text < ARRAY_SIZE(texts); text++) {
			u64 value[4] = { 0x5555555555555555 };
			int used = -1, count = sscanf(texts[text], formats[format], value, &used);

			pr_cont(" %d:%llx:%d", count, value[0], used);
		}
		pr_cont("\n");
	}
}

int main(void)
{
	printing();
	pointers();
	scanning();
	return 0;
}
