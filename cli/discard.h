/* What `serve` shares with the command `discard`. */
#pragma once

#include "files/layer/layer.h"

/* Drops all changes of a locked overlay. */
MUST_USE bool discard_overlay(const struct layer *layer, const char *workspace, struct error *err);
