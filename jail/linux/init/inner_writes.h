/* Makes all of an inner jail read-only that a layer does not list. */
#pragma once

#include "files/narrowed.h"

/* A new file system will cover this folder, so mounts that only have to exist are stacked there. */
#define INNER_BURIED_MOUNTS "/dev/pts"

/* Brings the view up to date too, for Landlock. */
MUST_USE bool inner_writes_limit(struct view *view, const struct narrowed_layer *layer,
                                 struct error *err);

/* Lays a layer that ends with the command over each scratch folder that has become read-only. */
MUST_USE bool inner_writes_add_scratch(const struct view *view, struct error *err);
