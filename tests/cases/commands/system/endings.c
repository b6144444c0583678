/* A program ends from a thread, and its child without flushing the parent's output. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void farewell(void)
{
	printf("farewell\n");
}

static void *end(void *argument)
{
	assert(!argument);
	exit(5);
}

int main(int argc, char **argv, char **envp)
{
	pthread_t thread;
	unsigned int highest_leaf;
	int status;

	printf("once ");
	if (!fork())
		_exit(3);
	wait(&status);
	while (*envp && strncmp(*envp, "PATH=", 5))
		envp++;
	__asm__("cpuid" : "=a"(highest_leaf) : "a"(0) : "ebx", "ecx", "edx");
	printf("%d %d %u ", WEXITSTATUS(status), *envp && !strcmp(*envp + 5, getenv("PATH")),
	       highest_leaf);
	atexit(farewell);
	pthread_create(&thread, NULL, end, argv[1]);
	return pthread_join(thread, NULL);
}
