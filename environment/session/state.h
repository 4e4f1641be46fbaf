/* What an interactive shell has loaded, in a folder in the jail's /tmp, for its prompt to check. */
#pragma once

#include "base/path.h"
#include "base/text.h"
#include "environment/load.h"

#define SESSION_FOLDER_VARIABLE "SANDY_SESSION"

struct session_state {
    char folder[PATH_MAX];
    char directory[PATH_MAX]; /* where it started */
    struct strings base;
    struct loaded loaded;
};

/* Makes the folder. */
MUST_USE bool session_state_begin(struct session_state *state, struct error *err);

MUST_USE bool session_state_write(const struct session_state *state, struct error *err);
MUST_USE bool session_state_read(struct session_state *state, const char *folder,
                                 struct error *err);

/* A further file in the folder, which is new. */
MUST_USE bool session_state_add_file(const struct session_state *state, const char *name,
                                     struct span content, struct error *err);

void session_state_clear(struct session_state *state);
