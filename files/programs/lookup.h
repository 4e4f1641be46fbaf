/* Finds the files that the program of a rule stands for, in a jail's file tree. */
#pragma once

#include "base/path.h"
#include "files/programs/rules.h"
#include "files/view.h"

#include <sys/stat.h>

/* All borrowed. */
struct program_tree {
    int root;
    const struct view *view;
    const struct command_search *search;
};

/* Follows symlinks, and gives the path without them. Opens nothing that could block. */
MUST_USE bool program_tree_find(const struct program_tree *tree, const char *path, char *real,
                                struct stat *status);

/* For reading; -1 unless it is a regular file. */
MUST_USE int program_tree_open(const struct program_tree *tree, const char *path);

bool program_tree_is_writable(const struct program_tree *tree, const char *real);

enum lookup_scope {
    LOOKUP_EVERYWHERE,
    /* A folder that a jail can have written counts only if no other has the name. */
    LOOKUP_TRUSTED_FIRST,
    LOOKUP_SYSTEM,
};

/*
 * Adds the path of each executable file that a name, a path or a glob of either stands for. A
 * folder is added with a slash at its end. None has a symlink. False if memory ran out.
 */
MUST_USE bool program_lookup(const struct program_tree *tree, const char *program,
                             enum lookup_scope scope, struct strings *found);

/* On the host, at launch. `path` is the value of PATH. */
MUST_USE bool program_search_build(struct command_search *search, const char *path,
                                   const struct view *view);
