#define join(a, b) a ## b
#define text(x) #x
#define log(format, rest...) print(format, ## rest)
#define maybe(a, ...) a __VA_OPT__(, join(a, __VA_ARGS__)) #__VA_OPT__(a)
#define self self \
	join(se, lf)
join(L, 'a') text("q\n" 1e+3) log(1) log(1, 2) maybe(x) maybe(x, y) self __LINE__ __FILE__ __COUNTER__
#undef self
