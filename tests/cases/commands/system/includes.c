/* Includes the headers that the flags name. */
#include FIRST
#include SECOND

int main(void)
{
	return 0;
}
