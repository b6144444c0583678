int a[1 - 2]; // error: the length of this array is negative
