/* Builds the jail's file tree from its view, and moves this process into it. */
#pragma once

#include "files/view.h"

MUST_USE bool mounts_build(const struct view *view, const char *directory, struct error *err);
