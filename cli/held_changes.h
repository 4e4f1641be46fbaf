/* The part of diff, apply and discard that deals with held changes. */
#pragma once

#include "conf/project.h"
#include "files/apply/changes.h"
#include "files/apply/snapshot.h"

enum held_action {
    HELD_LEAVE,
    HELD_APPLY,
    HELD_DISCARD,
};

struct held_review {
    const struct project *project;
    const struct strings *selection; /* absolute paths; empty for all */
    enum held_action action;

    /* Called on each selected change, after the action. `path` is relative to the workspace. */
    bool (*visit)(const char *path, struct snapshot_change change, struct error *err);
    size_t selected, left;
};

/* Whether `apply` takes it. `apply .` does not, since it was held back so that it gets a look. */
bool held_review_names(const struct project *project, const struct strings *selection,
                       const char *path);

/* For printing it like a change of the overlay. */
struct change held_review_describe(const char *path, struct snapshot_change change);

/* A line of `diff --json`, for a change of either kind. One that was refused has a `reason`. */
void change_print_json(const struct change *change, bool is_protected, bool is_held);

/* The same as a `visit`. */
bool held_review_print_json(const char *path, struct snapshot_change held, struct error *err);

/* Sets `selected` and `left`. */
MUST_USE bool held_review_run(struct held_review *review, struct error *err);
