/* Which of a plan's protected paths are held. The others are locked. */
#pragma once

#include "files/file_plan.h"

enum held_place {
    HELD_NOWHERE,
    HELD_IN_STORE, /* in a copy that held/store.h keeps */
    HELD_IN_LAYER, /* in the home layer or the overlay, which keep every change off the host */
};

/* By its class alone, whatever the back end and the view can do. */
bool held_paths_find_root(const struct protection *protection, const char *path, char *root);

/* Where a change to `path` would be held. `root` gets the held file or folder that it lies in. */
enum held_place held_paths_find(const struct file_plan *files, const char *path, char *root);

/* The same, for a caller that needs only the place. */
enum held_place held_paths_place(const struct file_plan *files, const char *path);
