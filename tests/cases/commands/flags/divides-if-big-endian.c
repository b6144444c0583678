/* The division survives only where both the first byte and the first bit-field are the top ones. */
unsigned long long share(unsigned long long total, unsigned parts)
{
	union {
		unsigned word;
		unsigned char bytes[4];
		struct { unsigned first : 4; } bits;
	} value = { 0x12345678 };

	return value.bytes[0] == 0x12 && value.bits.first == 1 ? total / parts : 0;
}
