/* The jail that `enter` or `ssh-config` is about: its project, its settings and its name. */
#pragma once

#include "cli/commands.h"
#include "environment/branch_trees.h"

enum {
    ENTRY_NAME_SIZE = 65
};

struct entry {
    const struct invocation *typed;

    /* For `run`. In a branch's tree its project is that, and `given` has the main one's settings.
     */
    struct invocation run;
    struct config settings; /* from all sources, with groups not yet expanded */

    struct branch_trees trees;
    char branch[BRANCH_NAME_SIZE]; /* empty for the main checkout */
    char name[ENTRY_NAME_SIZE];
    char folder[PATH_MAX]; /* in the project's state */
};

/* Clear the entry afterwards, also after a failure of any of these. */
MUST_USE bool entry_begin(struct entry *entry, const struct invocation *typed, struct error *err);

/* Stays in the project where the user is. Asks for its settings to be approved. */
MUST_USE bool entry_settle_here(struct entry *entry, struct error *err);

/* The same for a tree that exists, which becomes the working directory. */
MUST_USE bool entry_settle_in_tree(struct entry *entry, const struct branch_tree *tree,
                                   struct error *err);

/* The same for the main checkout, from wherever the user is. */
MUST_USE bool entry_settle_in_main(struct entry *entry, struct error *err);

/* Adds to the options of the run. */
MUST_USE bool entry_give(struct entry *entry, enum option_id id, const char *value,
                         const char *source, struct error *err);

/* Whether an option is about the jail, and not about one session or what to do. */
bool entry_option_shapes_jail(enum option_id id);

void entry_clear(struct entry *entry);

#define AUTO_ENTRY __attribute__((cleanup(entry_clear)))
