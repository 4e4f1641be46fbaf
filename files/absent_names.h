/*
 * A protected name that does not exist cannot be mounted over without leaving a placeholder. Its
 * creation is refused where the kernel reports calls, and this is the net below: a watch during
 * the run and a sweep after it, which move aside what appeared.
 */
#pragma once

#include "files/file_plan.h"
#include "files/sweep.h"

/* A zeroed one has not begun. */
struct absent_names {
    const struct file_plan *files;
    struct quarantine quarantine;
    struct timespec started;
    struct strings lifted_and_present;
    int record; /* lists the absent names, and stays behind if this process is killed */
    char record_path[PATH_MAX];
    int watch;
};

/* Before the launch. Reports, but does not touch, what killed runs may have left. */
MUST_USE bool absent_names_begin(struct absent_names *absent_names, const struct file_plan *files,
                                 struct recorder log, struct error *err);

/* Watches until `stop` is readable, or returns at once if there is no name to watch for. */
void absent_names_watch_until(struct absent_names *absent_names, int stop);

/* Like project_settings_append, from any thread, so that the watch leaves the new .sandy alone. */
MUST_USE bool absent_names_add_own_rules(const struct project *project, struct span lines,
                                         struct error *err);

/* Once the jail is empty. False if something that could run is still in place. */
MUST_USE bool absent_names_end(struct absent_names *absent_names, bool may_have_written);
