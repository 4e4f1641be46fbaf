/*
 * The process behind each thread that changes files. Reading that from /proc takes longer than the
 * rest of a call, and the threads of one program take turns, so the last few are kept for a moment.
 */
#pragma once

#include "audit/changes.h"
#include "files/violations.h"

enum {
    KEPT_AUTHORS = 16
};

/* A zeroed one is empty. */
struct change_authors {
    struct kept_author {
        unsigned thread; /* as the host sees it */
        int64_t read_ms;
        struct change_author *author;
    } kept[KEPT_AUTHORS];
    size_t next;
};

/* A new reference, or NULL if memory ran out. */
MUST_USE struct change_author *change_authors_find(struct change_authors *authors,
                                                   const struct violations *violations,
                                                   unsigned thread, int64_t now_ms);

/* Also before any process starts a program. */
void change_authors_clear(struct change_authors *authors);
