/* Assertions. Each inclusion looks at NDEBUG again. */

__attribute__((__noreturn__)) void __assert_fail(const char *, const char *, unsigned int,
						 const char *);

#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) \
	((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __func__))
#endif

#ifndef static_assert
#define static_assert _Static_assert
#endif
