#pragma once

#include "base/buffer.h"
#include "environment/provider.h"

/* The symlink in the cache that keeps an evaluation's result from garbage collection. */
MUST_USE bool nix_command_locate_root(const struct evaluation *evaluation, char *path,
                                      struct error *err);

/* Runs `nix` with the words, and then `root_option` with that symlink. `output` may be NULL. */
MUST_USE bool nix_command_run(const struct evaluation *evaluation, const char *root_option,
                              const char *const *words, struct buffer *output, struct error *err);
