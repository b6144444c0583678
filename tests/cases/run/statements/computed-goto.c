// run: f(3) == 14
int f(int x)
{
	static void *const program[] = { &&twice, &&next, &&twice, &&end };
	void *const *pc = program;
	void *here = ({ __label__ mark; mark: &&mark; });
	goto **pc++;
twice:	x *= 2; goto **pc++;
next:	x++; goto **pc++;
end:	return here ? x : 0;
}
