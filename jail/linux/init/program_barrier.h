/*
 * Has the kernel enforce a list of allowed programs. Landlock gives the right to execute to those
 * files alone, so a copy does not run. It leaves three gaps, which are closed here:
 *
 * - The right belongs to a file whatever it holds, so an allowed program is made read-only.
 * - The dynamic loader needs the right too, and would run any file that it is given. It is covered
 *   with a copy that is no program itself (files/programs/start.h).
 * - Landlock does not judge memory files, so only those can be made that can never be executed.
 */
#pragma once

#include "files/programs/lookup.h"

enum {
    MOST_PROGRAM_LISTS = 15 /* Landlock stacks 16 rulesets, of which the jail has one */
};

/* Landlock rulesets, one for each list. A zeroed one is empty. */
struct program_barrier {
    int rulesets[MOST_PROGRAM_LISTS];
    size_t count;
};

/*
 * Adds the lists in `sets`. Call from inside the finished file tree, before anything runs in that,
 * on a thread that can still mount. An inner jail adds its own to the barrier of the jail.
 */
MUST_USE bool program_barrier_add(struct program_barrier *barrier, const struct command_sets *sets,
                                  const struct command_search *search, const struct view *view,
                                  struct error *err);

/* On the calling thread, and all that it starts later. It needs no_new_privs. */
MUST_USE bool program_barrier_enforce(const struct program_barrier *barrier, struct error *err);
