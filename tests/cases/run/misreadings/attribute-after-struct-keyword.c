// run: size() == 5
// run: small() == 1
struct __attribute__((packed)) header { char kind; int length; };
enum __attribute__((packed)) mode { OFF, ON };
int size(void) { return sizeof(struct header); }
int small(void) { return sizeof(enum mode); }
