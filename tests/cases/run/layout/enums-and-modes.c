// run: f() == 8141
// run: signs() == 1
enum wide { SMALL = 1, LARGE = 1ULL << 40 };
enum negative { MINUS = -1 };
enum positive { PLUS = 1 };
typedef unsigned __attribute__((mode(QI))) byte;
int f(void) { return sizeof(LARGE) * 1000 + sizeof(byte) * 100 + sizeof(SMALL) * 10 + ((byte)-1 == 255); }
int signs(void) { return (enum negative)-1 < 0 && (enum positive)-1 > 0; }
