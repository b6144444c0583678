typedef int three __attribute__((vector_size(12))); // error: not 12 bytes of `int`
