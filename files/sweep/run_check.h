/* Checks what one run writes in the writable trees, from before its launch until after its end. */
#pragma once

#include "files/sweep/absent_names.h"

/* A zeroed one has not begun. Its parts point at each other. */
struct run_check {
    const struct file_plan *files;
    struct open_trees trees;
    struct authorship authorship;
    struct quarantine quarantine;
    struct sweep sweep;
    struct absent_names absent_names;
    struct strings lifted_and_present;
    int record; /* lists the absent names, and stays behind if this process is killed */
    char record_path[PATH_MAX];
};

/* Before the launch. Reports, but does not touch, what killed runs may have left. */
MUST_USE bool run_check_begin(struct run_check *check, const struct file_plan *files,
                              struct recorder log, struct error *err);

/* Once the jail is empty. False if something that could run is still in place. */
MUST_USE bool run_check_end(struct run_check *check, bool may_have_written);
