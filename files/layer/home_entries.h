/*
 * Which parts of the home the layer covers: dotfiles, new names, and the folders of tools. Other
 * names hold the user's work. They are read-only, so that no change to it vanishes into the layer.
 */
#pragma once

#include "files/file_inputs.h"

MUST_USE bool home_entries_add(struct view *view, const struct file_inputs *inputs,
                               struct error *err);
