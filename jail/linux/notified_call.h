/* Answers a call that a seccomp listener has reported, and reads facts about its thread. */
#pragma once

#include "base/buffer.h"
#include "base/process.h"

#include <linux/seccomp.h>
#include <sys/types.h>

/* `result` is a count or a negative errno. */
void notified_call_answer(int listener, uint64_t id, long result);

/* Lets the kernel run the call, with whatever its descriptor and its memory hold by then. */
void notified_call_continue(int listener, uint64_t id);

/* Reads /proc/THREAD/status. Failure leaves errno set. */
MUST_USE bool thread_status_read(pid_t thread, struct buffer *status);

/* The last number in the line that starts with `label`, or 0. */
uint64_t thread_status_number(const struct buffer *status, const char *label, int base);

/* Outside the jail, for "NSpid:" or "NStgid:". The thread may have further ids, in nested
 * namespaces. */
pid_t thread_status_id_in_jail(const struct buffer *status, const char *label);

/* `exe` holds PATH_MAX bytes. */
void thread_read_program(pid_t thread, char *exe);

/* All zero if the thread has gone. */
struct thread_family {
    unsigned pid, ppid; /* in the jail; the second is the nearest ancestor that started a program */
    unsigned host_pid;
    bool has_own_program;
};
struct thread_family thread_family_read(pid_t thread);
/* The same in the inner jail that lies `depth` below it. */
pid_t thread_status_id_below_jail(const struct buffer *status, const char *label, unsigned depth);

/* A notification has the id of a thread on the host; the log wants the process in the jail. */
void thread_identify(pid_t thread, struct process *who, mode_t *mask);
