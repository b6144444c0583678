/* What a file says of itself as a module. Only its initcalls matter on a host. */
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
#define module_exit __kjit_keep
#define module_param __kjit_keep

#define __kjit_initcall(level, function) \
	static int (*__UNIQUE_ID(initcall))(void) __used __section(".initcall" #level ".init") = function
#define core_initcall(function) __kjit_initcall(1, function)
#define postcore_initcall(function) __kjit_initcall(2, function)
#define arch_initcall(function) __kjit_initcall(3, function)
#define subsys_initcall(function) __kjit_initcall(4, function)
#define fs_initcall(function) __kjit_initcall(5, function)
#define device_initcall(function) __kjit_initcall(6, function)
#define late_initcall(function) __kjit_initcall(7, function)
#define module_init device_initcall

struct module;
