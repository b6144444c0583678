/* The example of the page on loops. */
long long scan(long long at, int end) {
	while (at < end)
		at += 12;
	return at;
}

long long align(long long at, long long end, long long step)
{
	while (at < end)
		at += step;
	return at;
}
