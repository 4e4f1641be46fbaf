/*
 * The project's one home layer. Two overlays must never share an upper folder, so the first jail
 * mounts it, and each later one gets a copy of that mount from a jail that is running.
 */
#pragma once

#include "files/file_inputs.h"
#include "files/layer/layer.h"

/* Afterwards, `ticket` goes to the back end. Close it and release the layer also on failure. */
MUST_USE bool home_layer_take(struct layer *layer, struct layer_ticket *ticket,
                              const struct file_inputs *inputs, struct error *err);

/* After a jail's end. While other jails use the layer, this is left to the last of them. */
void home_layer_make_removable(const struct layer *layer, bool has_written);
