/*
 * Tells what the workload wrote from what the user wrote meanwhile. The kernel does not say who
 * made a file, so this goes by the names that the workload's calls asked for. A second thread can
 * change such a name after it has been read, so the times of calls that may have gone elsewhere are
 * kept too.
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "files/git/config_edits.h"
#include "files/sweep/asked_names.h"
#include "files/sweep/awaited_changes.h"

#include <pthread.h>
#include <time.h>

enum author {
    AUTHOR_USER,
    AUTHOR_UNKNOWN, /* the workload could have written it */
    AUTHOR_JAIL,
};

/* What the workload asked for at one name in one folder, wherever that folder has gone since. */
struct name_request {
    bool was_absent;         /* at the first request */
    bool is_moved_in;        /* by a rename or a link, with whatever it held */
    struct buffer users_own; /* a git configuration that the user had there before */
};

/* Any thread may use it. Until `hears_calls` is set, every author is unknown. */
struct authorship {
    pthread_mutex_t lock;
    struct timespec started;
    bool hears_calls;
    bool refuses_absent_names; /* the back end itself, and for certain */
    bool has_gaps;             /* a request could not be kept */
    struct map requests;
    struct period *doubts;
    size_t doubt_count;
    struct awaited_changes awaited;
    struct asked_names asked; /* these two are for the thread that hears calls, until it ends */
    struct config_edits edits;
};

#define AUTHORSHIP_EMPTY ((struct authorship){.lock = PTHREAD_MUTEX_INITIALIZER})

bool authorship_is_git_config(const char *name);

/* Whether git gives a meaning to a file at that path, in a folder that is a repository. */
bool authorship_follows(const char *path);

/* Before the call goes ahead. `dir` is -1 if the folder cannot be opened. */
void authorship_add_request(struct authorship *authorship, int dir, const char *name,
                            bool is_moved_in);

/* Before a call goes ahead that may change another file than it seems to. */
void authorship_add_doubt(struct authorship *authorship);

/* The same, but the doubt is dropped if `path` changes. It is absolute, below `root`. */
void authorship_await_change(struct authorship *authorship, int root, const char *path);

/* Before any call goes ahead, since it may remove what shows an earlier change. */
void authorship_check_awaited(struct authorship *authorship);

/* Before that root is closed. */
void authorship_stop_awaiting(struct authorship *authorship);

/* NULL if there was none. In these two, a NULL authorship means that the jail wrote everything. */
const struct name_request *authorship_find(struct authorship *authorship, int dir,
                                           const char *name);

/* Of a file, who changed it last; of a folder, who made it. */
enum author authorship_judge(struct authorship *authorship, int dir, const char *name);

/* The same, as if the workload had never asked for that name. */
enum author authorship_judge_by_time(struct authorship *authorship, int dir, const char *name);
