// run: f() == 47
static int own(void) { return 40; }
int seven = 7;
static int to_own(void) __attribute__((weakref("own")));
static int to_nothing(void) __attribute__((weakref, alias("defined_nowhere")));
static int to_seven __attribute__((weakref("seven")));
static int to_no_object __attribute__((weakref("no_object")));

int f(void) { return (to_nothing ? to_nothing() : to_own()) + (&to_no_object ? 0 : to_seven); }
