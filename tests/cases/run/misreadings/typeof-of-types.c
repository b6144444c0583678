// run: nested() == 2
// run: array() == 8
// run: pointer() == 1
typedef int T;
int nested(void) { short s; typeof(typeof(s)) t; return sizeof t; }
int array(void) { typeof(T[2]) pair; return sizeof pair; }
int pointer(void) { typeof(T *) p; return sizeof p == sizeof(void *); }
