/* The virtual clock. A delay advances it, and takes no real time. */
#pragma once
#include <linux/bug.h>
#include <linux/math64.h>

#define MSEC_PER_SEC 1000L
#define USEC_PER_MSEC 1000L
#define USEC_PER_SEC 1000000L
#define NSEC_PER_USEC 1000L
#define NSEC_PER_MSEC 1000000L
#define NSEC_PER_SEC 1000000000L

void __ndelay(unsigned long nanoseconds);
void __udelay(unsigned long microseconds);
void msleep(unsigned int milliseconds);
#define ndelay __ndelay
#define udelay __udelay
#define mdelay msleep
#define usleep_range(shortest, longest) udelay(shortest)

ktime_t ktime_get(void);
static inline u64 ktime_get_ns(void) { return ktime_get(); }
static inline s64 ktime_divns(ktime_t time, s64 by)
{
	BUG_ON(by < 0);
	return div64_s64(time, by);
}
static inline s64 ktime_to_ns(ktime_t time) { return time; }
static inline s64 ktime_to_us(ktime_t time) { return ktime_divns(time, NSEC_PER_USEC); }
static inline s64 ktime_to_ms(ktime_t time) { return ktime_divns(time, NSEC_PER_MSEC); }
#define ktime_sub(later, earlier) ((later) - (earlier))

#define HZ 1000
extern unsigned long volatile jiffies;
#define MAX_JIFFY_OFFSET (__LONG_MAX__ / 2 - 1)
/* A negative time means for ever. */
static inline unsigned long msecs_to_jiffies(unsigned int milliseconds)
{
	return milliseconds > __INT_MAX__ ? MAX_JIFFY_OFFSET : milliseconds;
}
#define jiffies_to_msecs(ticks) ((unsigned int)(ticks))
#define time_before(one, other) ((long)((one) - (other)) < 0)
#define time_after(one, other) time_before(other, one)
