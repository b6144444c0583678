/* ARMv6 has exclusive accesses only for words. ARMv6K has them for every size. */
long long bump(long long *counter)
{
	return __sync_fetch_and_add(counter, 1);
}
