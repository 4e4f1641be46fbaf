/* The files that a shell script names, as far as that can be told without running it. */
#pragma once

#include "files/file_inputs.h"

/* The user's variables, and what the scripts read so far have assigned. */
struct shell_scope {
    const struct file_inputs *inputs;
    struct strings assigned; /* NAME=PATTERN */
};

/*
 * Adds the existing files that `word` stands for. It may hold ~, $NAME, ${NAME:-default}, globs
 * and braces, and must come out absolute. These return false only if memory ran out.
 */
MUST_USE bool shell_paths_expand(const struct shell_scope *scope, struct span word,
                                 struct strings *paths);

/* Adds the files that the script sources, and the others that it names. */
MUST_USE bool shell_paths_find(struct shell_scope *scope, struct span script,
                               struct strings *sourced, struct strings *named);
