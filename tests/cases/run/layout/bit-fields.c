// run: round_trip(-3, 1000) == 997
// run: wraps() == -4
// run: promotes_to_int() == 1
// run: bytes() == 0x1fd
struct s { int a : 3; unsigned b : 10; _Bool c : 1; };
int round_trip(int a, int b) { struct s s = { .c = 1 }; s.a = a; s.b = b; return s.c * (s.a + s.b); }
int wraps(void) { struct s s = { 3 }; return ++s.a; }
int promotes_to_int(void) { struct s s = { .b = 1 }; return s.b - 2 < 0; }
int bytes(void) { static union { struct s s; unsigned short raw; } u = { { -3, 63 } }; return u.raw; }
