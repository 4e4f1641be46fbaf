/* The jail's own versions of files under /etc. */
#pragma once

#include "files/file_inputs.h"

MUST_USE bool system_files_add(struct view *view, const struct file_inputs *inputs,
                               struct error *err);
