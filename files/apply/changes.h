/*
 * What a layer's upper folder would change in the host folder that it lies over. No symlink is
 * ever followed. baseline.h finds the conflicts, and apply_changes.h makes the changes.
 */
#pragma once

#include "base/buffer.h"
#include "files/apply/fingerprint_text.h"
#include "files/layer/layer.h"

#include <sys/stat.h>

/* Where apply_changes keeps its copies until they are complete. It is never a change itself. */
#define CHANGES_STAGING_NAME ".sandy-net-apply"

enum {
    CHANGES_MOST_BYTES = 1 << 30 /* of a file that is read into memory */
};

enum change_kind {
    CHANGE_ADDED,
    CHANGE_MODIFIED,
    CHANGE_DELETED,
};

/* A file that became a folder, or the reverse, is two changes: one deleted and one added. */
struct change {
    enum change_kind kind;
    char *path;                /* relative to the host folder */
    mode_t old_mode, new_mode; /* 0 where there is nothing */
    ino_t old_inode, old_folder_inode;
    off_t old_size;
    struct timespec old_changed, old_modified; /* 0 for a folder */
    struct timespec new_modified;
    bool has_other_names; /* the host's file has hard links */
    bool is_covered;      /* the layer has replaced or deleted a folder above it */
    bool is_newer;        /* the layer's side changed after the host's did */

    /* From baseline_find_conflicts. */
    bool conflicts;
    bool is_hosts_own; /* the sides differ, but the jail has nothing to bring */
    struct fingerprint old_index;

    /* For apply_changes. */
    bool is_selected, is_protected;
    bool lacks_naming; /* it is protected only until the user names it */
    char *refusal;     /* set by apply_changes */
};

struct changes {
    int upper, workspace;
    struct change *items; /* in an order in which they can be applied */
    size_t count;
    struct change *same; /* what the layer holds that equals the host's side, times apart */
    size_t same_count;
};

/* Clear the list also after a failure. */
MUST_USE bool changes_read(struct changes *changes, const struct layer *layer,
                           const char *workspace, struct error *err);

/* Whether two modes are equal in the bits that are applied. */
bool changes_same_mode(mode_t a, mode_t b);

/* These take a path on either side. Failure leaves errno set. */
MUST_USE int changes_open(int side, const char *path);
MUST_USE bool changes_read_file(int side, const char *path, struct buffer *content);
MUST_USE bool changes_stat(int side, const char *path, struct stat *status);

/* Like path_is_within, for the relative paths of changes. */
bool changes_path_is_within(const char *path, const char *folder);

bool changes_is_folder(int side, struct span path);

void changes_clear(struct changes *changes);
