// run: in_a_function() == 1142
// run: at_run_time(3) == 8
struct mapping { const char *name; int **pages; int *first; long size; };

static int numbers[2] = { 100, 1000 };

int in_a_function(void)
{
	static const struct mapping mapping = {
		.name = (const char *){ "*" },
		.pages = (int **){ 0 },
		.first = (int *){ numbers + 1 },
		.size = (unsigned char){ 356 },
	};

	return mapping.name[0] + (mapping.pages ? 0 : *mapping.first) + mapping.size;
}

int at_run_time(int x)
{
	int first = (int){ x++ };

	return first + x + ++(int){ 0 };
}
