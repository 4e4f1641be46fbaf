/*
 * The changes that calls have asked for and that have not shown yet. One call changes one name. So
 * a call whose change shows has not gone to another name, and one whose change stays away may have.
 */
#pragma once

#include "base/compiler.h"

#include <stdint.h>
#include <sys/stat.h>

struct period {
    int64_t from_ms, until_ms;
};

enum {
    MOST_AWAITED = 8
};

struct awaited_changes {
    int root; /* of the paths; not owned */
    size_t count;
    struct awaited_change {
        char *path;
        struct stat before; /* all zero if there was nothing */
        struct period period;
    } items[MOST_AWAITED];
};

/* False if there is no room. */
MUST_USE bool awaited_changes_add(struct awaited_changes *awaited, const char *path,
                                  struct period period);

/* Forgets those that show by now. */
void awaited_changes_check(struct awaited_changes *awaited);

/* Takes one out whose period has ended before `now_ms`. */
MUST_USE bool awaited_changes_take_overdue(struct awaited_changes *awaited, int64_t now_ms,
                                           struct period *period);

/* Whether one of them could have happened in that period. */
bool awaited_changes_overlap(const struct awaited_changes *awaited, struct period period);

bool periods_overlap(struct period a, struct period b);
