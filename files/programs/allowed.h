/* The files that may be executed under a list of allowed programs: those, and what they need. */
#pragma once

#include "files/programs/lookup.h"

enum program_role {
    PROGRAM_LISTED,
    PROGRAM_HELPER,      /* a folder of programs that a listed one starts for itself */
    PROGRAM_INTERPRETER, /* of a listed script */
    PROGRAM_LOADER,
};

struct allowed_program {
    char *path; /* without symlinks; a folder ends in a slash */
    enum program_role role;
    const struct command_rule *rule;
    const char *owner; /* the path of the listed program that needs it */
};

/* A zeroed one is empty. It borrows the rules. */
struct allowed_programs {
    struct allowed_program *each;
    size_t count;
};

/* A rule whose program does not exist adds nothing. False if memory ran out. */
MUST_USE bool allowed_programs_find(struct allowed_programs *allowed,
                                    const struct program_tree *tree,
                                    const struct command_rules *rules);

bool allowed_program_is_folder(const struct allowed_program *program);
bool allowed_program_covers(const struct allowed_program *program, const char *real);

void allowed_programs_clear(struct allowed_programs *allowed);
#define AUTO_ALLOWED_PROGRAMS __attribute__((cleanup(allowed_programs_clear)))
