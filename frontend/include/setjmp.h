/* Refused by name, rather than as a missing header. */
#pragma once

#error setjmp and longjmp are not supported
