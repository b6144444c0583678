int a[2] = { [2] = 1 }; // error: the index 2 is outside `int[2]`
