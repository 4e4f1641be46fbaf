/*
 * What a repository runs or obeys outside its git folder: the folder that core.hooksPath names,
 * scripts that hooks are symlinks to, and included configuration. A launch protects those of the
 * repositories that it finds; this is for the others, and for settings that have changed since.
 */
#pragma once

#include "files/sweep/entry.h"

/* For the repositories that the sweep has listed, once it has been through their configurations. */
void sweep_hook_targets(struct sweep *sweep);
