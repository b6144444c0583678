_Static_assert(sizeof(char) == 2, "wide chars"); // error: static assertion failed: wide chars
