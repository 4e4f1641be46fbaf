/*
 * Carries changes from one version of a git configuration to another, as pure functions of bytes.
 * A change is to one key, or to all keys of one subsection, such as a remote. Lines that no change
 * concerns stay as they are, and new lines are written anew, never copied.
 */
#pragma once

#include "base/buffer.h"

enum git_merge_result {
    GIT_MERGE_FAILED, /* a version cannot be read, or memory ran out */
    GIT_MERGE_PARTIAL,
    GIT_MERGE_WHOLE,
};

/* Makes in `target` the changes from `base` to `changed`. Where both have changed, `target` wins.
 */
enum git_merge_result git_merge_onto(struct span base, struct span changed, struct span target,
                                     struct buffer *out);

struct git_merge_filter {
    bool (*accepts_local_remote)(const void *context, const char *url);
    const void *context;
    bool (*accepts_removal)(const void *context, const char *remote); /* NULL accepts none */
};

/* Makes in `base` only those changes that git/keys.h calls harmless. */
enum git_merge_result git_merge_harmless(struct span base, struct span changed,
                                         struct git_merge_filter filter, struct buffer *out);
