// run: f() == 1
int f(void)
{
	int cell = 5, expected = 4;
	return __atomic_fetch_add(&cell, 2, __ATOMIC_RELAXED) == 5 && __sync_sub_and_fetch(&cell, 1) == 6 &&
	       !__atomic_compare_exchange_n(&cell, &expected, 9, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) && expected == 6 &&
	       __sync_bool_compare_and_swap(&cell, 6, 3) && __atomic_nand_fetch(&cell, 1, __ATOMIC_RELAXED) == -2 &&
	       __atomic_exchange_n(&cell, 8, __ATOMIC_ACQUIRE) == -2 && __atomic_load_n(&cell, __ATOMIC_ACQUIRE) == 8;
}
