/* Turns a plan's view into bind mounts, which is all that both engines do alike. */
#pragma once

#include "jail/container/setup.h"

/* Fills the run's folder with what they need, and `entry_folder` shows as CONTAINER_ENTRY_FOLDER.
 */
MUST_USE bool container_mounts_prepare(struct container_setup *setup, const struct view *view,
                                       const char *run_folder, const char *entry_folder,
                                       struct error *err);
