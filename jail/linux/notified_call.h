/* Answers a call that a seccomp listener has reported, and reads facts about its thread. */
#pragma once

#include "base/buffer.h"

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
