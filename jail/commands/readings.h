/*
 * The commands that one exec amounts to. `node /usr/bin/npm publish` is a run of node and one of
 * npm; a script is also a run of its interpreter; `git-push` is also `git push`.
 */
#pragma once

#include "jail/commands/interpreter.h"
#include "jail/commands/known_files.h"
#include "jail/commands/started.h"

enum {
    MOST_READINGS = 8
};

struct reading {
    struct strings names;     /* all that the program goes by: names, and absolute paths */
    struct strings arguments; /* without its name */
};

/* A zeroed one is empty. */
struct readings {
    struct reading each[MOST_READINGS];
    size_t count;
};

/* False if memory ran out. */
MUST_USE bool readings_find(struct readings *readings, const struct started_command *command,
                            const struct known_files *known);

/* The first of its names that is in a list with spaces between its entries, or NULL. */
const char *reading_is_one_of(const struct reading *reading, const char *list);

bool reading_matches(const struct reading *reading, const struct command_rule *rule);

struct interpreted reading_interpreted(const struct reading *reading);

void readings_clear(struct readings *readings);
#define AUTO_READINGS __attribute__((cleanup(readings_clear)))
