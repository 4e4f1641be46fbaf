/* What a relative path is to git, judged by its name alone. */
#pragma once

#include "base/compiler.h"

enum git_role {
    GIT_ROLE_NONE,   /* not below a git folder */
    GIT_ROLE_OBJECT, /* named after its content, or a folder of such files */
    GIT_ROLE_REF,
    GIT_ROLE_PACKED_REFS,
    GIT_ROLE_INDEX,
    GIT_ROLE_HEAD,
    GIT_ROLE_NOTE, /* a reflog or a cache, which no history depends on */
    GIT_ROLE_OTHER,
};

struct git_path {
    enum git_role role;
    size_t folder_length; /* of the outermost folder above it whose name ends in .git */
    size_t store_length;  /* up to "objects" or "refs", which submodules have their own of */
};

struct git_path git_path_of(const char *path);
