#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int add(int a, int b)
{
	return a + b;
}

int past(int index)
{
	char *text = strdup("abc");

	return text[index];
}

/* The C library writes where the checks do not see. */
int main(void)
{
	char *text = malloc(16);
	int number;

	snprintf(text, 16, "%d", 42);
	sscanf(text, "%d", &number);
	if (number == 42 && text[1] == '2')
		puts("agreed");
	free(text);
}
