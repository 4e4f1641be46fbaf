/*
 * Mounts that hide, replace or protect one path. They are made from a read-only folder of source
 * files that stays in the jail, so that one which is lost during the run can be made again.
 */
#pragma once

#include "files/view.h"

#define COVERS_SOURCES "/run/sandy-net"

/* Writes those files into a folder. Failure leaves errno set. */
MUST_USE bool covers_write_sources(int sources, const struct view *view);

bool covers_apply_to(const struct view_entry *entry);

MUST_USE int covers_make_empty_folder(int sources);

/* The mount for entry number `index`, to go on `target`; -1 with errno set on failure. */
MUST_USE int covers_make(int sources, const struct view *view, size_t index, int target);
