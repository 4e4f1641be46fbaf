/* `enter BRANCH` and `enter --list`. */
#pragma once

#include "cli/enter/entry.h"

/* Settles a begun entry in the branch's tree, which it makes if needed; or with NULL, here. */
MUST_USE bool branches_settle(struct entry *entry, const char *branch, struct error *err);

MUST_USE bool branches_print(const struct entry *entry, struct error *err);
