#ifndef __ARM_NEON__
#error no NEON
#endif
int present;
