/* Prints what the two builtins know, with -1 for nothing. */
int printf(const char *, ...);
void *malloc(__SIZE_TYPE__);

struct record { long before; char name[10]; long after; };
struct list { int count; short items[] __attribute__((counted_by(count))); };

__attribute__((alloc_size(1, 2), noinline)) static void *array_of(int count, int each)
{
	return malloc(count * each);
}

static inline __attribute__((always_inline)) long member_size(const void *pointer)
{
	return __builtin_object_size(pointer, 1);
}

#define DYNAMIC(pointer) (long)__builtin_dynamic_object_size(pointer, 0)

volatile int five = 5;
struct record *volatile somewhere;

int main(void)
{
	int n = five;
	char small[8], large[32], *block = array_of(n, 4), *either = n > 9 ? small : large + n;
	struct list *volatile hidden = malloc(64), *list = hidden;
	struct record *record = somewhere;

	list->count = n;
	printf("block %ld %ld %ld, ", DYNAMIC(block + 3), DYNAMIC(block + 30), member_size(block));
	printf("either %ld, member %ld, ", DYNAMIC(either), member_size(record->name + 1));
	printf("counted %ld, unknown %ld ", DYNAMIC(list->items), DYNAMIC(record->name));
	printf("%ld\n", DYNAMIC((char *)((unsigned long)small + 16)));
}
