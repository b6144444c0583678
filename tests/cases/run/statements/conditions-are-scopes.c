// From C99 on, a selection or iteration statement is a block, and so is each statement in it.
// run: after() == 0
// run: chain(0) == 21
// run: arms(0) == 0
// run: body_before_condition() == 0
// run: tags() == 1
// run: types() == 1
enum { MODE };
struct s { char c; };
typedef char T;

int after(void)
{
	int sum = 0;
	if (sizeof(enum { MODE = 1 })) {}
	sum += MODE;
	switch (sizeof(enum { MODE = 2 })) {}
	sum += MODE;
	while (!sizeof(enum { MODE = 3 })) {}
	sum += MODE;
	do {} while (!sizeof(enum { MODE = 4 }));
	sum += MODE;
	for (; !sizeof(enum { MODE = 5 });) {}
	return sum + MODE;
}

int chain(int x)
{
	if (x * sizeof(enum { MODE = 1, T = 1 }))
		return -1;
	else if (x * sizeof(enum { MODE = 2 }))
		return -2;
	else
		return MODE * 10 + (T) - 0;
}

int arms(int x)
{
	if (x)
		(void)sizeof(enum { MODE = 1 });
	else
		return MODE;
	return -1;
}

int body_before_condition(void)
{
	int seen;
	do seen = MODE; while (!sizeof(enum { MODE = 1 }));
	return seen;
}

int tags(void)
{
	if (sizeof(struct s { char c[9]; })) {}
	return sizeof(struct s);
}

int types(void)
{
	if (0)
		(void)sizeof(enum { T });
	else
		return sizeof(T *) == sizeof(void *);
	return 0;
}
