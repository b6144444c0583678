__attribute__((noinline)) unsigned stir(unsigned state, int rounds)
{
	while (rounds--)
		state = (state ^ state >> 7) * 2654435761u + 1;
	return state;
}

int main(int argc, char **argv)
{
	return stir(argc, 200000000) == 0;
}
