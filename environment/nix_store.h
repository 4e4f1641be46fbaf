/* Makes Nix in the jail use the project's own store, which files/entered.h puts at /nix/store. */
#pragma once

#include "base/list.h"

/* Otherwise Nix uses the daemon, or a store that the user has named. */
bool nix_store_is_own(void);

/* `channels` is the store path of the user's channels, or NULL. False if memory ran out. */
MUST_USE bool nix_store_add_variables(struct strings *variables, const char *channels);

/* Registers what the host's store has gained and lost, so that Nix uses it. Failure only warns. */
void nix_store_import_host(const struct strings *variables);
