/* What diff, apply and discard share: the project's overlay. */
#pragma once

#include "cli/commands.h"
#include "files/apply/changes.h"
#include "files/file_plan.h"

struct review {
    const struct config *config;
    struct layer layer;
    struct changes changes;
    struct file_plan files;   /* only its protection */
    struct strings selection; /* absolute; empty for everything */
};

/* Reads the paths on the command line. Close it also after a failure. */
MUST_USE bool review_select(struct review *review, const struct invocation *invocation,
                            struct error *err);

/* The same, and locks the overlay. */
MUST_USE bool review_open(struct review *review, const struct invocation *invocation,
                          struct error *err);

/* In the place of review_open, for the caller's own running jail. The overlay may only be read. */
MUST_USE bool review_open_mounted(struct review *review, const struct invocation *invocation,
                                  struct error *err);

/* Reads, or reads again, what the overlay would change. */
MUST_USE bool review_read(struct review *review, struct error *err);

bool review_selects(const struct review *review, const struct change *change);
bool review_protects(const struct review *review, const struct change *change);

/* Whether `apply` would take the change if it were named. */
bool review_yields_to_naming(const struct review *review, const struct change *change);

/* Prints "M path", escaped, with a remark unless that is NULL. */
void review_print(const struct change *change, const char *remark);

/* Reports `failure` if there was one, and returns the exit status. */
int review_close(struct review *review, int status, const struct error *failure);
