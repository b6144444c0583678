// run: operators(5) == 1
// run: other_types(2) == 1
// run: library(3) == 1
#include <stdatomic.h>

struct pair { short low, high; };
static atomic_llong wide = ATOMIC_VAR_INIT(1LL << 40);
_Static_assert(_Alignof(atomic_llong) == 8 && _Alignof(_Atomic struct pair) == 4 && _Alignof(atomic_llong[2]) == 8, "");

int operators(int n)
{
	_Atomic(unsigned char) small = 255;
	atomic_int x = n, list[2] = { 1, 2 };
	int old = x++;
	x *= list[1];
	wide -= x;
	return old == 5 && x == 12 && ++small == 0 && wide == (1LL << 40) - 12 && _Generic(x + 0, int: 1);
}
int other_types(int two)
{
	int numbers[3] = { 1, 2, 3 }, *_Atomic p = numbers;
	_Atomic double real = 0.5;
	_Atomic struct pair both = (struct pair){ 1, 2 };
	struct pair copy = both;
	both = (struct pair){ copy.high, copy.low };
	copy = atomic_load(&both);
	p += two;
	return *p == 3 && (real += two) == 2.5 && copy.low == 2;
}
int library(int n)
{
	atomic_flag flag = ATOMIC_FLAG_INIT;
	atomic_int x;
	int expected = 0;
	atomic_init(&x, n);
	return atomic_fetch_add_explicit(&x, 1, memory_order_relaxed) == 3 && !atomic_compare_exchange_strong(&x, &expected, 9) &&
	       expected == 4 && atomic_compare_exchange_weak(&x, &expected, 9) && atomic_exchange(&x, 1) == 9 &&
	       !atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag) && atomic_load(&x) == 1;
}
