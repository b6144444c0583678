// run: size(3) == 60
// run: matrix(4) == 33
// run: released(4000) == 4000
int size(int n) { typedef int row[5]; row grid[n]; n = 0; return sizeof grid; }
static int corner(int n, int m[n][n]) { return m[n - 1][n - 1]; }
int matrix(int n) { int m[n][n]; for (int i = 0; i < n * n; i++) m[i / n][i % n] = i / n * 10 + i % n; return corner(n, m); }
int released(int rounds)
{
	int done = 0;
	while (done < rounds) {
		volatile char large[rounds * 16];
		large[done] = 1;
		done += large[done];
	}
	return done;
}
