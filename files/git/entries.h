/* A git configuration file as git itself reads it, for code that has to edit one. */
#pragma once

#include "base/buffer.h"

struct git_entry {
    struct span text; /* in the file: a header, or a setting with its indentation and line end */
    char *section;    /* in lower case */
    char *subsection; /* NULL if there is none */
    char *key;        /* in lower case; NULL for a header */
    char *value;      /* NULL if there is no "=" */
};

struct git_entries {
    struct git_entry *items;
    size_t count;
};

/* False for what git would refuse. Borrows `text`. Clear the list also after a failure. */
MUST_USE bool git_entries_parse(struct git_entries *entries, struct span text);

/* Both write one line, which every version of git reads back as this entry. */
void git_entry_format_header(const struct git_entry *entry, struct buffer *out);
void git_entry_format_setting(const struct git_entry *entry, struct buffer *out);

void git_entries_clear(struct git_entries *entries);

#define AUTO_GIT_ENTRIES __attribute__((cleanup(git_entries_clear)))
