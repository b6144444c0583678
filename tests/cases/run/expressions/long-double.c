// run: round_trips() == 1
// run: through_calls(3) == 15
static volatile long double kept = -2.5;
static int survives(double value) { kept = value; return kept == value; }
static long double scaled(int by, long double value) { return value * by; }
int round_trips(void)
{
	int started = kept == -2.5;
	kept = __builtin_nan("");
	return started && kept != kept && survives(0) && survives(1e308) && survives(-4.9e-324) && survives(1e-310) &&
	       survives(__builtin_inf());
}
int through_calls(int n) { return scaled(2, scaled(n, 2.5L)); }
