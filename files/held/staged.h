/*
 * Remembers which held changes git's index took part in. If git outside then takes such a change
 * back, as `git rebase --abort` does, the host's file looks as before, and only this tells.
 */
#pragma once

#include "files/held/index.h"
#include "files/held/store.h"

/* Once git in a jail has written the index. Before it does, remove the mark HELD_STAGED. */
void held_staged_note(const struct held_copy *copy, const struct held_index *index,
                      const struct snapshot *base, const struct snapshot *jail);

/* Adds the paths in the snapshot that git outside has taken back. Each is given only once. */
MUST_USE bool held_staged_take_undone(const struct held_copy *copy, const struct snapshot *base,
                                      struct strings *paths);

/* As snapshot_stamp, for what that would find. */
uint64_t held_staged_stamp(const struct held_copy *copy);
