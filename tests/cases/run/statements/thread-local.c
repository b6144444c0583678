// run: count(2) == 7
// run: count(3) == 10
// run: others(1) == 1
static _Thread_local int total = 5;
extern __thread const char *names[2];
__thread const char *names[2] = { "a", "b" };

int count(int n) { while (n--) total++; return total; }
int others(int n)
{
	static _Thread_local _Alignas(64) char block[100];
	char *volatile p = block;
	p[n] = *names[n];
	return block[1] == 'b' && !block[0] && (unsigned long)p % 64 == 0;
}
