/* cc embed.c $(pkg-config --cflags --libs kjit) */
#include <kjit.h>
#include <stdio.h>
#include <stdlib.h>

static const char source[] =
	"int is_bad(long long offset);\n"
	"int good_blocks(long long size, int block)\n"
	"{\n"
	"	int count = 0;\n"
	"	for (long long i = 0; i < size / block; i++)\n"
	"		count += !is_bad(i * block);\n"
	"	return count;\n"
	"}\n";

static int is_bad(long long offset)
{
	return offset == 0x2000;
}

static void must(kjit_status status, kjit_report **report)
{
	fputs(kjit_report_text(*report), stderr);
	kjit_report_free(*report);
	if (status != KJIT_OK)
		exit(1);
}

int main(void)
{
	kjit_builder *builder = kjit_builder_new(NULL);
	kjit_module *module;
	kjit_report *report;

	kjit_add_source(builder, "flash.c", source);
	kjit_add_symbol(builder, "is_bad", is_bad);
	must(kjit_compile(builder, &module, &report), &report);

	/* A plain call costs what any C call does. */
	uint64_t address;
	must(kjit_lookup(module, "good_blocks", &address, &report), &report);
	int (*good_blocks)(long long, int) = (int (*)(long long, int))address;
	printf("%d good blocks\n", good_blocks(0x8000, 0x1000));

	/* A guarded call turns a fault into a report. */
	kjit_value arguments[] = { { KJIT_SIGNED, { .i = 0x8000 } }, { KJIT_SIGNED, { .i = 0 } } };
	if (kjit_call(module, "good_blocks", arguments, 2, NULL, &report) == KJIT_FAULT) {
		const kjit_diagnostic *fault = kjit_report_at(report, 0);
		printf("%s:%u: %s\n", fault->file, fault->line, fault->message);
	}
	kjit_report_free(report);

	/* The same source would not link into a 32-bit kernel. */
	if (kjit_check(builder, &report) == KJIT_POLICY) {
		for (size_t i = 0; i < kjit_report_count(report); i++) {
			const kjit_diagnostic *finding = kjit_report_at(report, i);
			printf("%s:%u needs %s\n", finding->file, finding->line, finding->symbol);
		}
	}
	kjit_report_free(report);

	kjit_module_free(module);
	kjit_builder_free(builder);
	return 0;
}
