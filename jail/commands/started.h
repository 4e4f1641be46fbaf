/* A program that is about to start, as the rules see it. */
#pragma once

#include "conf/project.h"
#include "files/programs/lookup.h"

/* All borrowed. */
struct started_command {
    struct program_tree tree;
    const struct project *project;
    const char *directory;
    const char *given;               /* the path as the caller wrote it */
    const char *path;                /* without symlinks; empty if there is no such file */
    int file;                        /* open for reading, or -1 */
    const struct strings *arguments; /* with the program's name first */

    /* `explain` has no process, so these are NULL, empty and -1. */
    const struct strings *environment;
    const char *caller; /* the program that makes the call */
    int process;        /* its folder in /proc */
};

/* Where an argument leads, without symlinks. The last name is followed only with `follow`. */
MUST_USE bool started_find(const struct started_command *command, const char *directory,
                           const char *argument, bool follow, char *real);

/* Whether `word` is in a list with spaces between its entries. */
bool word_is_one_of(const char *word, const char *list);
