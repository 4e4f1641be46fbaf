/* Judges attempts to change files, for the log. The mounts enforce; this explains. */
#pragma once

#include "audit/recorder.h"
#include "base/process.h"
#include "files/file_plan.h"
#include "files/sweep/authorship.h"

enum file_op {
    FILE_WRITE,
    FILE_CREATE,
    FILE_REMOVE,
    FILE_RENAME, /* either name */
    FILE_LINK,   /* the existing name */
    FILE_CHMOD,
    FILE_CONNECT, /* or send, to a Unix socket */
};

struct attempt {
    enum file_op op;
    char path[PATH_MAX]; /* as the jail sees it, without symlinks */
    mode_t existing;     /* the type of what is there, or 0 */
};

/* What the plan says of a path. */
struct placement {
    const struct view_entry *holder;
    const char *covering; /* as from protection_covering, so it may point to the path */
};

struct placement placement_of(const struct file_plan *files, const char *path);

struct violation {
    const char *reason, *detail;
    const char *option, *subject; /* that would allow it */
    bool must_refuse;             /* no mount would, or none may just now */
};

/* A zeroed one, with the pointers set, has seen nothing. Used by one thread at a time. */
struct violations {
    const struct file_plan *files;
    struct recorder log;
    struct authorship *authorship; /* where the back end can tell it of calls */
    /* Unless NULL, gives an event of the process that is being answered its call and run. */
    void (*find_origin)(struct event *event);
    struct map seen, subjects;
    struct map seen_in_calls; /* emptied when it is full, since a jail takes calls without end */
    uint64_t unlisted;
};

/* Such a call fails, or does nothing, in the same way without a jail. */
bool attempt_changes_nothing(const struct attempt *attempt);

/* Caches that programs try to write and do well without. */
bool attempt_is_noise(const struct attempt *attempt);

/* False if the attempt is allowed, or would be of no interest to anyone. */
bool violations_judge(const struct violations *violations, const struct attempt *attempt,
                      struct violation *violation);

/* The same, for a caller that has looked the path up already. */
bool violations_judge_placed(const struct violations *violations, const struct attempt *attempt,
                             struct placement placement, struct violation *violation);

/* Logs the first of its kind at once, and counts the rest. */
void violations_record(struct violations *violations, const struct attempt *attempt,
                       const struct violation *violation, const struct process *who);

/* Logs the counts. */
void violations_finish(struct violations *violations);
