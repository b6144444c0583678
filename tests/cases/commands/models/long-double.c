/* The frontend makes the call itself. */
void triple(long double *x)
{
	*x = *x * *x;
}
