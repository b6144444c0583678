/* The log, and formatting into buffers. */
#pragma once
#include <linux/types.h>
#include <stdarg.h>

#define KERN_EMERG "\0010"
#define KERN_ALERT "\0011"
#define KERN_CRIT "\0012"
#define KERN_ERR "\0013"
#define KERN_WARNING "\0014"
#define KERN_NOTICE "\0015"
#define KERN_INFO "\0016"
#define KERN_DEBUG "\0017"
#define KERN_CONT "\001c"

#ifndef KBUILD_MODNAME
#define KBUILD_MODNAME "kjit"
#endif
#ifndef pr_fmt
#define pr_fmt(format) format
#endif

struct va_format { const char *fmt; va_list *va; };

int printk(const char *format, ...);
int sprintf(char *buffer, const char *format, ...);
int snprintf(char *buffer, size_t size, const char *format, ...);
int scnprintf(char *buffer, size_t size, const char *format, ...);
int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments);
int vscnprintf(char *buffer, size_t size, const char *format, va_list arguments);
int sscanf(const char *text, const char *format, ...);

#define __kjit_log(level, format, ...) printk(level pr_fmt(format), ##__VA_ARGS__)
#define pr_emerg(...) __kjit_log(KERN_EMERG, __VA_ARGS__)
#define pr_alert(...) __kjit_log(KERN_ALERT, __VA_ARGS__)
#define pr_crit(...) __kjit_log(KERN_CRIT, __VA_ARGS__)
#define pr_err(...) __kjit_log(KERN_ERR, __VA_ARGS__)
#define pr_warn(...) __kjit_log(KERN_WARNING, __VA_ARGS__)
#define pr_notice(...) __kjit_log(KERN_NOTICE, __VA_ARGS__)
#define pr_info(...) __kjit_log(KERN_INFO, __VA_ARGS__)
#define pr_cont(...) printk(KERN_CONT __VA_ARGS__)
#if defined(DEBUG) || defined(CONFIG_DYNAMIC_DEBUG)
#define pr_debug(...) __kjit_log(KERN_DEBUG, __VA_ARGS__)
#else
#define pr_debug(...) ((void)(0 && printk(__VA_ARGS__)))
#endif
