/*
 * In the file guard: shows a running jail its held files. The jail starts with every protected path
 * read-only, as if locked, and a private copy is mounted on top: for a folder before the command
 * starts, and for a file when the command first asks to change it. So a call that slips past the
 * guard meets the read-only mount or the copy. One thread uses this at a time.
 */
#pragma once

#include "audit/recorder.h"
#include "files/held/index.h"
#include "files/held/placing.h"
#include "files/held/sync.h"
#include "files/sweep/authorship.h"
#include "files/sweep/quarantine.h"

struct held_run {
    const struct file_plan *files;
    struct recorder log;
    struct quarantine quarantine;
    struct held_store store;
    struct open_trees trees;
    struct held_view view; /* its descriptors are -1 until held_run_attach */
    struct held_placing placing;
    struct authorship *authorship;
    bool has_seen_git;
    struct map seen;
    char unfinished[PATH_MAX]; /* see held_run_remove */
};

MUST_USE bool held_run_begin(struct held_run *run, const struct file_plan *files,
                             struct authorship *authorship, struct recorder log, struct error *err);

/* Before the command starts. `mounts` is the socket of held/mount.h. */
void held_run_attach(struct held_run *run, int jail_root, int mounts);

/* Shows the jail what the user and other jails have changed. */
void held_run_refresh(struct held_run *run);

/* Whether a copy in the store is one that this jail is shown. */
bool held_run_holds(const struct held_run *run, const char *root);

/* Brings a copy up to date, calls `visit` under the store's lock, and shows the jail the result. */
typedef bool held_run_visitor(const struct held_copy *copy, struct held_versions *versions,
                              void *context);
void held_run_visit(struct held_run *run, const char *root, held_run_visitor *visit, void *context);

/* A .git file of the jail's could lead to any repository. */
bool held_run_can_write_index(const struct held_run *run, const struct held_index *index);

/* Whether the file or folder `fd` is the copy of `root`. */
bool held_run_is_copy(const struct held_run *run, const char *root, int fd);

/* Whether the jail sees its copy at `root`. */
bool held_run_is_shown(const struct held_run *run, const char *root);

/* These do to the jail's version of `root` what a system call would. Each returns an errno, or 0.
 */
MUST_USE int held_run_make_writable(struct held_run *run, const char *root);
MUST_USE int held_run_create(struct held_run *run, const char *root, mode_t mode);
MUST_USE int held_run_replace(struct held_run *run, const char *root,
                              const struct snapshot_item *file);

/*
 * A file that the host has looks empty at first. With `may_return`, the rest waits for
 * held_run_finish_removal, so that the host is not touched if the file is made again at once.
 */
MUST_USE int held_run_remove(struct held_run *run, const char *root, bool is_folder,
                             bool may_return);
void held_run_finish_removal(struct held_run *run);

/* Before held_sync. Moves aside a file that is not known to be the user's. False if it cannot. */
MUST_USE bool held_run_check_newcomer(struct held_run *run, const struct held_copy *copy);

/* The way in which this run reports versions that lose against the host's. */
struct held_losses held_run_losses(struct held_run *run);

void held_run_close(struct held_run *run);
