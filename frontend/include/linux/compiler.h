/* Attributes, annotations and barriers. */
#pragma once

#define __aligned(bytes) __attribute__((__aligned__(bytes)))
#define __always_inline inline __attribute__((__always_inline__))
#define __always_unused __attribute__((__unused__))
#define __attribute_const__ __attribute__((__const__))
#define __cold __attribute__((__cold__))
#define __maybe_unused __attribute__((__unused__))
#define __must_check __attribute__((__warn_unused_result__))
#define __noreturn __attribute__((__noreturn__))
#define __packed __attribute__((__packed__))
#define __printf(format, first) __attribute__((__format__(printf, format, first)))
#define __pure __attribute__((__pure__))
#define __section(name) __attribute__((__section__(name)))
#define __used __attribute__((__used__))
#define __weak __attribute__((__weak__))
#define fallthrough __attribute__((__fallthrough__))
#define noinline __attribute__((__noinline__))

#define __force
#define __iomem
#define __percpu
#define __rcu
#define __read_mostly
#define __user

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define unreachable() __builtin_unreachable()
#define barrier() __asm__ __volatile__("" : : : "memory")
#define cpu_relax() barrier()
#define OPTIMIZER_HIDE_VAR(variable) __asm__("" : "+r"(variable))
#define READ_ONCE(place) (*(const volatile __typeof__(place) *)&(place))
#define WRITE_ONCE(place, value) ((void)(*(volatile __typeof__(place) *)&(place) = (value)))

#define __kjit_text(...) #__VA_ARGS__
#define __stringify(...) __kjit_text(__VA_ARGS__)
#define __kjit_paste(left, right) left##right
#define __PASTE(left, right) __kjit_paste(left, right)
#define __UNIQUE_ID(stem) __PASTE(__PASTE(__unique_, stem), __COUNTER__)
