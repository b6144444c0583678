#include <linux/uaccess.h>

int get(void __user *from)
{
	u32 words[2];

	return copy_from_user(words, from, 12) ? -EFAULT : words[0];
}
