int f(void) __attribute__((alias("g"))); // error: alias of `g`, which the file does not define
