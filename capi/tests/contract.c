/* Holds the library to what kjit.h says. It prints the first line that fails. */
#include <kjit.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static kjit_report *report;
static const char *target;

#define CHECK(condition) check(condition, __LINE__)
#define SAYS(status, call, text) CHECK((call) == (status) && strstr(kjit_report_text(report), text))
#define INT(n) ((kjit_value){ KJIT_SIGNED, { .i = (n) } })
#define CALL(name, result, ...)                                   \
	kjit_call(module, name, (kjit_value[]){ __VA_ARGS__ },    \
		  sizeof((kjit_value[]){ __VA_ARGS__ }) / sizeof(kjit_value), result, &report)

static void check(int holds, int line)
{
	if (!holds) {
		printf("line %d, for %s: %s\n", line, target, kjit_report_text(report));
		exit(1);
	}
	kjit_report_free(report);
	report = NULL;
}

static kjit_builder *with(const char *text)
{
	kjit_builder *builder = kjit_builder_new(target);

	kjit_add_source(builder, "a.c", text);
	return builder;
}

static kjit_status compile(kjit_builder *builder, kjit_module **module)
{
	kjit_status status = kjit_compile(builder, module, &report);

	kjit_builder_free(builder);
	return status;
}

/* Fails for a negative argument; otherwise calls back in, and adds its data. */
static int relay(void *data, const kjit_module *module, const kjit_value *arguments, size_t count,
		 kjit_value *result)
{
	if (count != 1 || arguments[0].i < 0 || kjit_call(module, "twice", arguments, 1, result, NULL))
		return 42;
	result->i += *(int *)data;
	return 0;
}

static void *hammer(void *module)
{
	for (int i = 0; i < 200; i++) {
		kjit_value value = INT(i), null = INT(0);

		if (kjit_call(module, "twice", &value, 1, &value, NULL) || value.i != 2 * i ||
		    kjit_call(module, "load", &null, 1, NULL, NULL) != KJIT_FAULT)
			return module;
	}
	return NULL;
}

static void calls(void)
{
	kjit_builder *builder = with("#include <stdlib.h>\n#include <string.h>\n"
				     "int relay(int), missing(int), counter = 5;\n"
				     "static int twice(int n) { return 2 * n; }\n"
				     "int load(int *p) { return *p; }\n"
				     "int through(int n) { return relay(n) + 1; }\n"
				     "double half(float x) { return x / 2; }\n"
				     "size_t length(const char *s) { return strlen(s); }\n"
				     "void spin(volatile int n) { while (n); }\n"
				     "void leave(int n) { n ? exit(n) : abort(); }\n"
				     "int lost(int n) { return missing(n); }\n"
				     "int deep(int n) { volatile int a[99] = { n }; return deep(n + 1) + a[0]; }\n"
				     "div_t pair(int n) { return (div_t){ n, n }; }\n");
	kjit_module *module;
	kjit_value result;
	uint64_t address;
	int hundred = 100, word = 77;

	kjit_use_hosted(builder);
	kjit_add_callback(builder, "relay", relay, &hundred);
	CHECK(kjit_compile(builder, &module, &report) == KJIT_OK && !report);

	CHECK(!CALL("twice", &result, INT(-21)) && result.kind == KJIT_SIGNED && result.i == -42);
	CHECK(!CALL("half", &result, { KJIT_FLOAT, { .f = 5 } }) && result.f == 2.5);
	CHECK(!CALL("length", &result, { KJIT_STRING, { .string = "kjit" } }) && result.u == 4);
	CHECK(!CALL("through", &result, INT(4)) && result.i == 109);
	SAYS(KJIT_CALLBACK, CALL("through", &result, INT(-1)), "gave 42");
	SAYS(KJIT_FAULT, CALL("load", &result, INT(0)), "a.c:5:");
	SAYS(KJIT_FAULT, CALL("leave", NULL, INT(0)), "a.c:10:");
	SAYS(KJIT_FAULT, CALL("lost", NULL, INT(0)), "`missing`");
	SAYS(KJIT_FAULT, CALL("deep", NULL, INT(0)), "stack");
	SAYS(KJIT_EXIT, CALL("leave", NULL, INT(3)), "3");
	SAYS(KJIT_NOT_FOUND, CALL("twise", NULL, INT(0)), "`twice`");
	SAYS(KJIT_MISMATCH, CALL("twice", NULL, INT(1LL << 40)), "does not fit");
	SAYS(KJIT_MISMATCH, CALL("twice", NULL, INT(1), INT(2)), "takes 1 argument");
	SAYS(KJIT_MISMATCH, CALL("pair", &result, INT(1)), "struct");
	SAYS(KJIT_USAGE, CALL("twice", NULL, { (kjit_kind)99, { 0 } }), "99");
	SAYS(KJIT_USAGE, CALL(NULL, NULL, INT(0)), "`name` is null");
	SAYS(KJIT_USAGE, kjit_call(module, "twice", NULL, 1, NULL, &report), "`arguments` is null");

	CHECK(!kjit_alloc(module, 4, &address, &report) && !kjit_write(module, address, &word, 4, NULL));
	CHECK(!CALL("load", &result, { KJIT_POINTER, { .address = address } }) && result.i == 77);
	CHECK(!kjit_lookup(module, "counter", &address, &report));
	CHECK(!kjit_read(module, address, &word, 4, &report) && word == 5);
	CHECK(kjit_read(module, 8, &word, 4, &report) == KJIT_FAULT);
	CHECK(kjit_alloc(module, SIZE_MAX, &address, &report) == KJIT_FAULT);

	pthread_t threads[3];
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, hammer, module);
	for (int i = 0; i < 3; i++) {
		void *failed;
		CHECK(!pthread_join(threads[i], &failed) && !failed);
	}
	kjit_module_free(module);

	kjit_set_timeout(builder, 0.05);
	CHECK(!compile(builder, &module));
	CHECK(CALL("spin", NULL, INT(1)) == KJIT_TIMEOUT);
	kjit_module_free(module);
}

static void symbols(void)
{
	static int total = 30;
	kjit_builder *builder = with("extern int total; int next(int); void add(int n) { total += next(n); }");
	kjit_module *module;

	kjit_add_symbol(builder, "total", &total);
	kjit_add_symbol(builder, "next", abs);
	kjit_add_symbol(builder, "never_declared", abs);
	if (strcmp(target, "host")) {
		SAYS(KJIT_USAGE, compile(builder, &module), "only the host");
		return;
	}
	CHECK(!compile(builder, &module) && !CALL("add", NULL, INT(-12)) && total == 42);
	kjit_module_free(module);
}

static void mistakes(void)
{
	kjit_module *module = (kjit_module *)1;
	kjit_builder *builder;
	const kjit_diagnostic *first;

	target = "armv7";
	CHECK(compile(with("int f(void) { return x; }\nint g(void) { return y; }"), &module) == KJIT_COMPILE &&
	      !module && kjit_report_count(report) == 2 && !kjit_report_at(report, 2) &&
	      (first = kjit_report_at(report, 1))->severity == KJIT_ERROR && first->line == 2 &&
	      first->column == 22 && !strcmp(first->file, "a.c") && !first->symbol);
	CHECK(!compile(with("#warning careful\nint x;"), &module) &&
	      kjit_report_at(report, 0)->severity == KJIT_WARNING);
	kjit_module_free(module);
	SAYS(KJIT_USAGE, compile(with(NULL), &module), "`text` is null");
	SAYS(KJIT_USAGE, compile(NULL, &module), "`builder` is null");
	SAYS(KJIT_USAGE, compile(with(""), NULL), "`module` is null");
	SAYS(KJIT_USAGE, compile(kjit_builder_new("vax"), &module), "`vax`");
	builder = with("");
	kjit_set_timeout(builder, -1);
	kjit_add_flag(builder, "-O2");
	SAYS(KJIT_USAGE, compile(builder, &module), "time-out");
	builder = with("");
	kjit_add_file(builder, "no/such\xff.c");
	CHECK(compile(builder, &module) != KJIT_OK && strstr(kjit_report_text(report), "no/such"));

	builder = with("T rate(T bytes, unsigned seconds) { return bytes / seconds; }");
	SAYS(KJIT_COMPILE, kjit_check(builder, &report), "a.c:1");
	kjit_add_flag(builder, "-DT=unsigned long long");
	CHECK(kjit_check(builder, &report) == KJIT_POLICY &&
	      !strcmp((first = kjit_report_at(report, 0))->symbol, "__aeabi_uldivmod") && first->help);
	SAYS(KJIT_POLICY, compile(builder, &module), "__aeabi_uldivmod");
	builder = with("int third(int n) { return n / 3; }");
	CHECK(kjit_check(builder, &report) == KJIT_OK && !report);
	kjit_builder_free(builder);

	kjit_add_flag(NULL, NULL);
	kjit_builder_free(NULL);
	kjit_module_free(NULL);
	CHECK(!kjit_report_count(NULL) && !kjit_report_at(NULL, 0) && !*kjit_report_text(NULL));
}

int main(void)
{
	static const char *const targets[] = { "host", "i686", "armv4t", "armv7" };

	for (int i = 0; i < 4; i++) {
		target = targets[i];
		calls();
		symbols();
	}
	mistakes();
	puts("all hold");
	return 0;
}
