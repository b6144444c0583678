// run: f(3) == 3
int f(int x) { asm(""); asm volatile("" : "+r"(x)); return x; }
