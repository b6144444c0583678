/* With no header, only the flags can make this kernel code. */
int getpid(void);

int is_running(void)
{
	return getpid() > 0;
}
