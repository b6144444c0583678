typedef int four __attribute__((vector_size(16))); // error: a vector type is not supported
four v;
