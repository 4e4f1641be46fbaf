/* Builds the jail's file tree from its view, and moves this process into it. */
#pragma once

#include "jail/plan.h"

MUST_USE bool mounts_build(const struct plan *plan, struct error *err);
