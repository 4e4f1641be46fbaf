/*
 * In the file guard: follows git in a running jail. Git there and git outside share one index and
 * one set of branches, so each must find its own files in keeping with those.
 */
#pragma once

#include "files/held/run.h"

/* A zeroed one, with `run` set, has seen nothing. */
struct held_git {
    struct held_run *run;
    struct map followed;     /* by held path */
    struct map refused;      /* see held/passing.h */
    struct strings excludes; /* see held/excludes.h */
    char lock[PATH_MAX];     /* that git is about to rename; or empty */
    int64_t lock_deadline;
    struct strings at_risk, warned;
};

/* When git starts in the jail, before it reads anything. */
void held_git_start(struct held_git *git);

/* Before any other call on `path` goes ahead. `target` is that of a rename, or NULL. */
void held_git_hear(struct held_git *git, const char *path, const char *target);

/* Before each call, and soon after the last while `lock` is set: lets what git has checked out
 * pass. */
void held_git_catch_up(struct held_git *git);

/* Now and then: tells of what could not pass, and is still so. */
void held_git_warn(struct held_git *git);

void held_git_clear(struct held_git *git);
