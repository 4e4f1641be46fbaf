/* What the levels are on macOS, where they differ from level.h. */
#pragma once

#include "files/file_plan.h"

MUST_USE bool seatbelt_level_add_system(struct file_plan *files, struct error *err);

/* The home folder stays read-only; what would be its layer holds only caches. */
MUST_USE bool seatbelt_level_add_caches(struct file_plan *files, bool throwaway, struct error *err);

MUST_USE bool seatbelt_level_hide_credentials(struct file_plan *files, struct error *err);

/* Makes one folder inside the hidden state folder writable. */
MUST_USE bool seatbelt_level_open_state(struct file_plan *files, const char *path,
                                        struct error *err);
