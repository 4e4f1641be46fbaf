/* For providers whose result is a list of changes to the variables. */
#pragma once

#include "environment/provider.h"

MUST_USE bool changes_activate(const struct evaluation *evaluation, struct strings *variables,
                               struct error *err);

/* Adds the Nix store paths that the result puts on PATH to the inputs. */
MUST_USE bool changes_add_store_paths(struct evaluation *evaluation, struct error *err);
