static int unused(void) { return *1; } // error: cannot dereference `int`
