/*
 * Digests of what a file means. Git rewrites its index and moves refs into packed-refs without
 * changing either's meaning, and their fingerprints stay the same too. No git is run for this.
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "files/apply/fingerprint_text.h"

/* A folder to take fingerprints in. Clear it after use. */
struct fingerprint_source {
    int folder;
    struct buffer packed_refs; /* the last that was read */
    struct map packed;         /* from the ref's name to its line */
    char *packed_path;
};

/* Of a file or symlink. That of a ref is of its value, or of its having none. */
struct fingerprint fingerprint_of(struct fingerprint_source *source, const char *path);

/* Of what packed-refs alone says of a ref. */
struct fingerprint fingerprint_of_packed_ref(struct fingerprint_source *source, const char *path);

/* Of the HEAD beside an index. */
struct fingerprint fingerprint_of_head(struct fingerprint_source *source, const char *index);

/* False if either is empty. */
bool fingerprint_equals(struct fingerprint a, struct fingerprint b);

void fingerprint_source_clear(struct fingerprint_source *source);
