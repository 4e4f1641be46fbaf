/* The group @dangerous. docs/commands.md says what each part covers. */
#pragma once

#include "conf/command_rule.h"
#include "jail/commands/downloads.h"

/* For each part that a command falls under, a sentence that says why; otherwise NULL. */
struct dangers {
    const char *why[DANGER_COUNT];
};

struct dangers dangers_find(const struct started_command *command, const struct readings *readings,
                            struct download_pipes *pipes);

/* So that the group's programs are recognised under other names too. */
MUST_USE bool dangers_add_programs(struct known_files *known, const struct program_tree *tree);
