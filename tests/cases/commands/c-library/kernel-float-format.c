/* The kernel warns of a conversion that it lacks, and stops formatting. */
#include <linux/kernel.h>

int main(void)
{
	char text[16];

	return snprintf(text, sizeof(text), "%f", 1.0);
}
