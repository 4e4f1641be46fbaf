/*
 * What a Nix expression depends on. Nix does not tell, so this follows the relative paths that are
 * written out in its files, such as ./nix/shell.nix and ./rust-toolchain.toml.
 */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

/* Adds what the .nix files among the inputs name, and so on. */
MUST_USE bool nix_inputs_follow(struct strings *inputs, struct error *err);

/* Evaluation may write the lock file, which must not count as a change. */
MUST_USE bool nix_inputs_renew_lock(struct strings *inputs, const char *folder, const char *name,
                                    struct error *err);

/* Adds the store paths in a list such as PATH, since garbage collection may take them. */
MUST_USE bool nix_inputs_add_store_paths(struct strings *inputs, struct span list,
                                         struct error *err);
