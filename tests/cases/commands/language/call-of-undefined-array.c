extern char trampoline[];

int main(void) { return ((int (*)(void))trampoline)(); }
