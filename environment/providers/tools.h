/* The values of --tools, in which a path has been made absolute. */
#pragma once

#include "base/error.h"
#include "base/list.h"

/* Otherwise it is a folder. */
bool tools_is_flake(const char *tools);

/* Puts its `bin`, or else the folder itself, before all else on PATH. */
MUST_USE bool tools_add_folder(struct strings *variables, const char *folder, struct error *err);
