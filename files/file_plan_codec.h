/* The file side of a plan, on its way to the file guard. */
#pragma once

#include "base/codec.h"
#include "files/file_plan.h"

/* Without the project, and without what only the building of the jail needs. */
void file_plan_transfer(struct codec *codec, struct file_plan *files);
