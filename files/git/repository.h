/* The repository that a path belongs to, its references and its index, read without running git. */
#pragma once

#include "files/git/history.h"

#include <limits.h>

struct git_repository {
    char work_tree[PATH_MAX];
    char folder[PATH_MAX];        /* has HEAD and the index */
    char common_folder[PATH_MAX]; /* has the objects and references */
};

/* The nearest one above `path`. */
MUST_USE bool git_repository_find(struct git_repository *repository, const char *path);

/* False on a branch without commits, and for references that are kept in a reftable. */
MUST_USE bool git_repository_head(const struct git_repository *repository, struct git_id *head);

/* Adds the ids of HEAD, of the branches, and of as many other references as fit. */
MUST_USE bool git_repository_tips(const char *common_folder, struct strings *tips);

MUST_USE bool git_repository_read_index(const struct git_repository *repository,
                                        struct buffer *content);
