/*
 * Runs a call that can only block on a thread of its own. libuv's pool would run two at a time,
 * and would make the process wait for a stuck one at exit.
 */
#pragma once

#include "proxy/io/timer.h"

struct task;

/* `work` gets the task's own copy of `data`. NULL with errno set on failure. */
MUST_USE struct task *task_start(uv_loop_t *loop, void (*work)(void *data), const void *data,
                                 size_t size, struct waker waker);

/* The data as the work left it, once the waker has been woken; NULL before. */
const void *task_result(const struct task *task);

/* Frees *task unless it is NULL, and sets it to NULL. A thread still at work ends by itself. */
void task_release(struct task **task);
