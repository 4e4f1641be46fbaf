/*
 * A held file that the jail has removed, but that stays on the host, looks empty in the jail. So
 * that git there does not add it, the jail sees a copy of the repository's info/exclude that lists
 * it. Both functions need the store's lock.
 */
#pragma once

#include "files/file_plan.h"
#include "files/held/view.h"

/* `shown` has the exclude files that this jail sees copies of, and is brought up to date. */
void held_excludes_show(const struct held_view *view, const struct file_plan *files,
                        const struct strings *removed, struct strings *shown);

/* Lets a call reach the host's own exclude file, until the next held_excludes_show. */
void held_excludes_uncover(const struct held_view *view, const char *path);
