// run: calls() == 1
// A program's own routine may be the code under test, so its calls stay.
static int count;

__attribute__((noinline)) int memcmp(const void *a, const void *b, __SIZE_TYPE__ length) { return ++count; }

int calls(void) { return memcmp("same", "same", 4) == 0 ? -1 : count; }
