/*
 * The work of diff, apply and discard, for a child process. Without --overlay it leaves the
 * project's overlay alone, which is then another jail's.
 */
#pragma once

#include "cli/commands.h"

enum change_action {
    CHANGE_WORK_DIFF, /* also while the overlay is mounted */
    CHANGE_WORK_APPLY,
    CHANGE_WORK_DISCARD,
};

/* What it prints, with a NUL between them. */
enum change_part {
    CHANGE_PART_LIST, /* lines of JSON */
    CHANGE_PART_PATCH,
    CHANGE_PART_ERROR,
    CHANGE_PARTS,
};

struct change_order {
    enum change_action action;
    const struct strings *paths; /* absolute */
    bool is_forced;
};

/* Returns the exit status. */
int change_work_do(const struct invocation *invocation, const struct change_order *order);
