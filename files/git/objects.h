/*
 * Reads a repository's objects without running git. A jail can write them, so each one is checked
 * against its id, no symlink is followed, and the work is bounded. Failure only means "not found".
 */
#pragma once

#include "files/git/pack.h"

/* 40 hex digits for SHA-1, or 64 for SHA-256. */
struct git_id {
    char hex[65];
};

/* False unless `text` starts with an id, followed by anything but a hex digit. */
MUST_USE bool git_id_parse(struct span text, struct git_id *id);

/* The id that `content` would have, in a repository where `like` is an id. */
void git_id_compute(enum git_type type, struct span content, const struct git_id *like,
                    struct git_id *id);

struct git_objects {
    int folder;
    struct git_pack *packs;
    size_t pack_count;
    struct git_budget budget;
};

void git_objects_open(struct git_objects *objects, const char *common_folder);

/* Replaces what `content` holds. */
MUST_USE enum git_type git_objects_read(struct git_objects *objects, const struct git_id *id,
                                        struct buffer *content);

void git_objects_close(struct git_objects *objects);
