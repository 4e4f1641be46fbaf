/*
 * Where the work trees of `enter BRANCH` are. They hold the user's work, so they lie outside the
 * state folder, and outside the project, whose jails must not write them:
 *
 *     DATA/sandy-net/trees/NAME-HASH/.project      the path of the main checkout
 *                                    .FOLDER.name  the branch's name, once its tree is complete
 *                                    FOLDER/NAME/  the tree
 *
 * This runs outside the jail, and never runs git.
 */
#pragma once

#include "conf/project.h"

enum {
    BRANCH_NAME_SIZE = 256
};

struct branch_trees {
    char main[PATH_MAX];   /* the main checkout */
    char folder[PATH_MAX]; /* need not exist */
};

struct branch_tree {
    char name[BRANCH_NAME_SIZE];
    char parent[PATH_MAX]; /* holds only the tree */
    char path[PATH_MAX];
    char record[PATH_MAX];
};

/* If the project is one of the trees, `own_branch` gets its name, and otherwise "". */
MUST_USE bool branch_trees_locate(const struct project *project, struct branch_trees *trees,
                                  char own_branch[BRANCH_NAME_SIZE], struct error *err);

/* Makes the folder, and waits until no other command adds or removes a tree. Returns the lock. */
MUST_USE int branch_trees_lock(const struct branch_trees *trees, struct error *err);

/* Sorted. */
MUST_USE bool branch_trees_list(const struct branch_trees *trees, struct strings *names);

/* Only works the paths out. */
MUST_USE bool branch_tree_locate(const struct branch_trees *trees, const char *name,
                                 struct branch_tree *tree, struct error *err);

bool branch_tree_is_recorded(const struct branch_tree *tree);

/* Checks what git has made in a jail, and records it. */
MUST_USE bool branch_tree_record(const struct branch_tree *tree, struct error *err);

/* Removes the tree with all that is in it, and the repository's entry for it. The branch stays. */
MUST_USE bool branch_tree_remove(const struct branch_trees *trees, const struct branch_tree *tree,
                                 struct error *err);
