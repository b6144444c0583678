/* A program that takes types from the system's linux/ headers, and has a `u64` of its own. */
#include <linux/limits.h>
#include <linux/types.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

typedef uint64_t u64;

int main(void)
{
	char folder[PATH_MAX];
	__u32 is_there = getcwd(folder, sizeof(folder)) != NULL;

	printf("%u %d\n", is_there, (char)200);
	return 0;
}
