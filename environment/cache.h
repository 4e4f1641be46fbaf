/*
 * Keeps evaluations in the jail's own home. Only programs in the jail read it, and it goes where
 * that home goes: with `discard --home`, --fresh-home and the paranoid level.
 */
#pragma once

#include "base/text.h"
#include "environment/provider.h"

/* The absolute path of a file in the cache, whose name comes from `key`. Makes the folder. */
MUST_USE bool cache_locate(const struct span *key, size_t count, const char *suffix, char *path,
                           struct error *err);

/* Returns a descriptor that holds the lock for that file, or -1 if there can be none. */
MUST_USE int cache_lock(const char *path, const char *awaited);

enum cache_outcome {
    CACHE_HIT,
    CACHE_RENEWED,
    CACHE_OUTDATED, /* the evaluation failed, and this is the last good result; see the error */
    CACHE_FAILED,
};

/* Fills in the inputs and the result. After a failure the inputs are those that might mend it. */
enum cache_outcome cache_obtain(struct evaluation *evaluation, bool renews, struct error *err);
