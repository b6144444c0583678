// flags: -fms-extensions
// run: offsets() == 81216
// run: designated() == 345
// run: in_order() == 1234
struct head { int first, users; };
typedef union { int number; char letter; } value_t;
struct all { struct head; value_t; struct tail { int last; }; char end; };
#define at(member) __builtin_offsetof(struct all, member)

int offsets(void) { return at(number) * 10000 + at(last) * 100 + at(end); }

int designated(void)
{
	struct all all = { .users = 3, .number = 4, .last = 5 };
	return ((struct head *)&all)->users * 100 + all.letter * 10 + all.last;
}

int in_order(void)
{
	static struct all all = { { 1, 2 }, { 3 }, 4 };
	return all.first * 1000 + all.users * 100 + all.number * 10 + all.last;
}
