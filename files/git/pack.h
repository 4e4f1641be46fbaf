/* Git's pack files, as gitformat-pack(5) describes them. What is read here is not yet checked. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

enum git_type {
    GIT_NONE,
    GIT_COMMIT,
    GIT_TREE,
    GIT_BLOB,
    GIT_TAG,
};

/* What may still be read or unpacked. Reading fails once it is used up. */
struct git_budget {
    int64_t bytes;
};

struct git_pack {
    int index, data;
};

/* These three replace what `out` holds. */
MUST_USE bool git_inflate(int fd, off_t at, struct git_budget *budget, struct buffer *out);
MUST_USE bool git_delta_apply(struct span base, struct span delta, struct buffer *out);
MUST_USE enum git_type git_pack_read(const struct git_pack *pack, struct span id,
                                     struct git_budget *budget, struct buffer *out);
