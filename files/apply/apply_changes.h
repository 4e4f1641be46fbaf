/*
 * Makes a layer's changes on the host. Every file is copied before the first is replaced, so a full
 * disk stops a commit before it starts, and git's files go in an order that leaves the repository
 * valid at each step. The layer stays as it is: after a kill, read the changes and apply them
 * again.
 */
#pragma once

#include "files/apply/changes.h"

/*
 * Set `is_selected` and `is_protected` first, in `same` too, whose times are taken over. Each
 * selected change that is not made gets a refusal that says why. After a failure, keep the layer.
 */
MUST_USE bool apply_changes(struct changes *changes, bool overrides_conflicts, struct error *err);
