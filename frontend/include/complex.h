/* Complex numbers. All but creal, cimag and conj need the host's C library. */
#pragma once

#define complex _Complex
#define _Complex_I 1.0fi
#define I _Complex_I
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))

long double creall(long double complex), cimagl(long double complex);
long double complex conjl(long double complex);
double creal(double complex); float crealf(float complex);
double cimag(double complex); float cimagf(float complex);
double cabs(double complex); float cabsf(float complex);
double carg(double complex); float cargf(float complex);
double complex conj(double complex); float complex conjf(float complex);
double complex cproj(double complex); float complex cprojf(float complex);
double complex csqrt(double complex); float complex csqrtf(float complex);
double complex cexp(double complex); float complex cexpf(float complex);
double complex clog(double complex); float complex clogf(float complex);
double complex csin(double complex); float complex csinf(float complex);
double complex ccos(double complex); float complex ccosf(float complex);
double complex ctan(double complex); float complex ctanf(float complex);
double complex casin(double complex); float complex casinf(float complex);
double complex cacos(double complex); float complex cacosf(float complex);
double complex catan(double complex); float complex catanf(float complex);
double complex csinh(double complex); float complex csinhf(float complex);
double complex ccosh(double complex); float complex ccoshf(float complex);
double complex ctanh(double complex); float complex ctanhf(float complex);
double complex cpow(double complex, double complex); float complex cpowf(float complex, float complex);
