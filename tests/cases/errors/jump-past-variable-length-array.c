void f(int n) { goto in; int a[n]; in: a[0] = 0; } // error: the scope of a variable-length array
