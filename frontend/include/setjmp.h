/* Jumps out of nested calls. */
#pragma once

typedef struct { long __words[25]; } jmp_buf[1], sigjmp_buf[1];

int setjmp(jmp_buf), _setjmp(jmp_buf), sigsetjmp(sigjmp_buf, int);
__attribute__((__noreturn__)) void longjmp(jmp_buf, int), _longjmp(jmp_buf, int), siglongjmp(sigjmp_buf, int);
