// run: elvis(0) == 10
// run: elvis(4) == 5
// run: largest(3, 9) == 9
// run: generic() == 123
// run: cast_to_union(5) == 5
#define max(a, b) ({ __auto_type a_ = (a); typeof(b) b_ = (b); a_ > b_ ? a_ : b_; })
#define kind(x) _Generic((x), char: 1, const char *: 2, default: 3)
union either { int i; char *p; };
int elvis(int x) { int calls = 0; return ((calls++, x) ?: 9) + calls; }
int largest(int a, int b) { return max(a++, max(b, 1)); }
int generic(void) { const char c = 0; return kind(c) * 100 + kind(&c) * 10 + kind(c + 1); }
int cast_to_union(int x) { return ((union either)x).i; }
