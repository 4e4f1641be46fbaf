/*
 * Version managers put a symlink for each shell under /run/user or /tmp, and that on PATH. The jail
 * has its own such folders, and without the link it would run another version of the program.
 */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

/* Shows those links and folders, read-only, unless they lie in one of the `hidden` paths. */
MUST_USE bool search_path_show(struct file_plan *files, const struct file_inputs *inputs,
                               const struct strings *hidden, struct error *err);
