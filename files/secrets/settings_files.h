/* The files of settings that can hold secrets, and the further files that each of them names. */
#pragma once

#include "files/secrets/redact.h"
#include "files/secrets/shell_paths.h"

enum settings_kind {
    SETTINGS_SHELL,
    SETTINGS_LINES,
    SETTINGS_XML,
    SETTINGS_PUBLIC, /* needed as it is, such as a CA's certificate; can be a folder */
    SETTINGS_NAMED,  /* any other file that a script names */
    SETTINGS_KIND_COUNT,
};

/* Paths as they were named. */
struct settings_files {
    struct shell_scope scope;
    struct strings of[SETTINGS_KIND_COUNT];
};

/*
 * These add to the lists, and fail only if memory ran out. The first step finds the files that a
 * shell reads first, since they can say where the others are.
 */
MUST_USE bool settings_files_add_first(struct settings_files *found);
MUST_USE bool settings_files_add_usual(struct settings_files *found);
MUST_USE bool settings_files_add_named_in(struct settings_files *found, enum settings_kind kind,
                                          const char *path, struct span content);

void settings_files_clear(struct settings_files *found);
