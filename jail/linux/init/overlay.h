/* Overlay mounts without root. */
#pragma once

#include "files/view.h"

/* For an entry of kind VIEW_LAYER; -1 with errno set on failure. */
MUST_USE int overlay_new(const struct view_entry *entry);
