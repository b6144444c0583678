/* What a file says of itself as a module, none of which matters on a host. */
#pragma once
#include <linux/kernel.h>

#define __init __cold
#define __exit __cold
#define __initconst
#define __initdata
#define THIS_MODULE ((struct module *)0)

#define __kjit_ignored(...) _Static_assert(1, "")
#define EXPORT_SYMBOL __kjit_ignored
#define EXPORT_SYMBOL_GPL __kjit_ignored
#define MODULE_ALIAS __kjit_ignored
#define MODULE_AUTHOR __kjit_ignored
#define MODULE_DESCRIPTION __kjit_ignored
#define MODULE_DEVICE_TABLE __kjit_ignored
#define MODULE_IMPORT_NS __kjit_ignored
#define MODULE_LICENSE __kjit_ignored
#define MODULE_PARM_DESC __kjit_ignored
#define MODULE_VERSION __kjit_ignored

/* The kernel would reach these from outside the file. */
#define __kjit_keep(name, ...) static void *const __UNIQUE_ID(kept) __used = &(name)
#define module_init __kjit_keep
#define module_exit __kjit_keep
#define module_param __kjit_keep

struct module;
