/* Loading the seccomp filters that filter_compiler.c has made. */
#pragma once

#include "base/compiler.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 6.6: switch straight between caller and listener, which halves the cost of a call. */
#define NOTIFY_SET_FLAGS SECCOMP_IOW(4, __u64)
#define NOTIFY_SYNCHRONOUS_WAKE_UP 1UL

/* Linux 5.19: once the listener has a call, a signal no longer makes that fail with EINTR. */
#define FILTER_WAIT_KILLABLE (1UL << 5)

/* Returns what the seccomp call does: a listener if the flags ask for one, else 0; or -1. */
static inline int filter_load(const struct sock_filter *filter, size_t count, unsigned long flags)
{
    struct sock_fprog program = {(unsigned short)count, (struct sock_filter *)filter};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

#define FILTER_LOAD(filter, flags) filter_load(filter, COUNT_OF(filter), flags)
