/* A tool that obeys a held folder also obeys what the symlinks in it lead to. */
#pragma once

#include "files/file_plan.h"

/* Holds those targets in writable trees. Call it once the held paths have been found. */
void held_link_targets_add(struct file_plan *files, bool whole_workspace);
