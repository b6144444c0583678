// run: sizes() == 70608
#pragma pack(push, 1)
struct one { char c; int i; short s; };
#pragma pack(2)
struct two { char c; int i; };
#pragma pack(pop)
struct natural { char c; int i; };
int sizes(void) { return sizeof(struct one) * 10000 + sizeof(struct two) * 100 + sizeof(struct natural); }
