/*
 * To git, a tracked file that appears empty has been emptied, and `git commit -a` would record
 * that. So one that the user hides shows what the index has for it, which git would show the jail
 * anyway.
 */
#pragma once

#include "files/file_plan.h"

/* Once everything is hidden. Adds a notice that says what it has done, or could not do. */
MUST_USE bool hidden_tracked_show_staged(struct file_plan *files, struct error *err);
