/* The most common of POSIX's calls. */
#pragma once

#include <sys/types.h>

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2

ssize_t read(int, void *, size_t);
ssize_t write(int, const void *, size_t);
int close(int);
int isatty(int);
pid_t getpid(void);
unsigned int sleep(unsigned int);
int usleep(unsigned int);
__attribute__((__noreturn__)) void _exit(int);
