/*
 * How the process that serves an `exec` call tells the file guard that the command has ended: by a
 * reported system call that names no file. It returns once the call's changes are in the log. The
 * workload can make it too, which only gets its own changes logged sooner.
 */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CALL_END_FOLDER = -0x5a4e /* no descriptor, and not AT_FDCWD */
};

static inline void call_end_announce(void)
{
    unlinkat(CALL_END_FOLDER, "", 0);
}

static inline bool call_end_is_announced(const struct seccomp_data *call)
{
    return call->nr == SYS_unlinkat && (int)call->args[0] == CALL_END_FOLDER;
}
