// run: nonstrings(0, 0) == 0x6d
// run: counted() == 7
#define NONSTRING __attribute__((__nonstring__))
#define has(x) __builtin_has_attribute(x, nonstring)
struct id { char name[4]; union { char tag[4] NONSTRING; }; } id;
char global[4] NONSTRING;

int nonstrings(char *plain, const char *marked NONSTRING)
{
	char local[4] NONSTRING;
	struct id *p = &id;
	return has(id.tag) | has(id.name) << 1 | has(p->tag) << 2 | has(global) << 3 | has(plain) << 4
		| has(marked) << 5 | has(local) << 6 | has("text") << 7;
}

struct list { short count; int items[] __attribute__((counted_by(count))); };
struct bare { short count; int items[]; };

int counted(void)
{
	struct list list;
	struct bare bare;
	*__builtin_counted_by_ref(list.items) = 7;
	return _Generic(__builtin_counted_by_ref(bare.items), void *: list.count);
}
