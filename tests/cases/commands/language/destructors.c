/* Priorities order constructors, and destructors the other way, after the handlers of atexit. */
#include <stdio.h>
#include <stdlib.h>

static void handler(void) { printf("handler "); }
__attribute__((destructor)) static void plain(void) { printf("plain "); }
__attribute__((destructor(200))) static void early(void) { printf("200 "); }
__attribute__((destructor(101))) static void last(void) { printf("101."); }
__attribute__((constructor)) static void third(void) { printf("c "); atexit(handler); }
__attribute__((constructor(300))) static void second(void) { printf("b "); }
__attribute__((constructor(101))) static void first(void) { printf("a "); }

int main(void) { printf("main "); }
