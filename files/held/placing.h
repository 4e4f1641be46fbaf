/*
 * Gives the host a real file or folder at a held name while jails run. One that was made in its
 * place could be opened by a jail before a mount covered it. So it is made in the repository's
 * hooks folder, which jails can only read. Each running jail covers it there, and then it is
 * renamed and takes those mounts along. All of this needs the store's lock.
 */
#pragma once

#include "files/apply/snapshot.h"
#include "files/file_plan.h"
#include "files/held/view.h"

struct held_placing {
    const struct file_plan *files;
    const struct held_view *view;
    const char *run;
};

/* Puts `outside` in its place. False if it cannot, or until other jails have called this too. */
MUST_USE bool held_placing_put_file(const struct held_placing *placing,
                                    const struct held_copy *copy);

/* An empty placeholder, which can then take what passes. False if other jails run. */
MUST_USE bool held_placing_put_folder(const struct held_placing *placing,
                                      const struct held_copy *copy);

/*
 * Moves the host's file, whose content is `file`, to `outside`. Without a hooks folder, as in a
 * linked worktree, the file itself is kept with this jail's mount on it, to be put back later.
 */
MUST_USE bool held_placing_take_away(const struct held_placing *placing,
                                     const struct held_copy *copy,
                                     const struct snapshot_item *file);

bool held_placing_is_only_run(const struct held_placing *placing);
