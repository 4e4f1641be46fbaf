/*
 * A protected name that does not exist cannot be mounted over without leaving a placeholder. Its
 * creation is refused where the kernel reports calls, and this is the net below: a watch during
 * the run and a sweep after it, which move aside what appeared.
 */
#pragma once

#include "files/file_plan.h"
#include "files/sweep.h"
#include "proxy/io/timer.h"

/* A zeroed one has not begun. */
struct absent_names {
    const struct file_plan *files;
    struct quarantine quarantine;
    struct timespec started;
    struct strings lifted_and_present;
    int record; /* lists the absent names, and stays behind if this process is killed */
    char record_path[PATH_MAX];
    uv_loop_t *loop;
    struct timer tick;
    uv_fs_event_t **watches;
    size_t watch_count;
};

/* Before the launch. Reports, but does not touch, what killed runs may have left. */
MUST_USE bool absent_names_begin(struct absent_names *absent_names, const struct file_plan *files,
                                 struct audit *audit, uv_loop_t *loop, struct error *err);

/* Once the jail is empty. False if something that could run is still in place. */
MUST_USE bool absent_names_end(struct absent_names *absent_names, bool may_have_written);
