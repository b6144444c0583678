#include <linux/uaccess.h>

int get(u64 __user *from, u64 *to)
{
	return __get_user(*to, from);
}
