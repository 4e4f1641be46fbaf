/* `enter --remove BRANCH`. */
#pragma once

#include "cli/enter/entry.h"

/* Takes a begun entry. Changes nothing unless it has seen that no work would be lost. */
MUST_USE bool removal_run(struct entry *entry, const char *branch, struct error *err);
