/* The jail's own versions of files under /etc. */
#pragma once

#include "files/view.h"

MUST_USE bool system_files_add(struct view *view, struct error *err);
