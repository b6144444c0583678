// flags: -fno-builtin
// run: calls() == 1
// As with gcc, the flag makes a copy of any length reach the program's own routine.
static int count;

void *memcpy(void *to, const void *from, __SIZE_TYPE__ length) { count++; return to; }

int calls(void) { int a, b = 1; memcpy(&a, &b, sizeof b); return count; }
