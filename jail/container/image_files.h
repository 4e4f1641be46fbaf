/* The files of an image's /etc that a jail replaces. The image itself is never read outside. */
#pragma once

#include "files/file_inputs.h"

MUST_USE bool image_files_add(struct view *view, const struct file_inputs *inputs,
                              const char *host_name, struct error *err);
