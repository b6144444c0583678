void f(int x)
{
	switch (x) {
	case -3 ... 3: break;
	case 2: break; // error: duplicate `case` value
	}
}
