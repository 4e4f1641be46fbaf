/* Recognises a denied program under another name: a symlink, a hard link or a copy. */
#pragma once

#include "files/programs/lookup.h"

/* A zeroed one is empty. */
struct known_files {
    struct known_file {
        char *name; /* the program of a rule */
        char *path;
        off_t size;
    } * each;
    size_t count;
};

/* Notes the files that `program` stands for now. False if memory ran out. */
MUST_USE bool known_files_add(struct known_files *known, const struct program_tree *tree,
                              const char *program);

/*
 * Adds the programs whose content `file` has. One file can be many commands, as busybox is. So a
 * file that is started as `invoked`, and that PATH also has by that name, is just that command.
 */
MUST_USE bool known_files_name(const struct known_files *known, const struct program_tree *tree,
                               int file, const char *invoked, struct strings *names);

void known_files_clear(struct known_files *known);
