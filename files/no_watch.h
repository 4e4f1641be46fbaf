/*
 * Plans for --no-watch, with which the file guard hears of no call that writes. What would then
 * fail in silence is refused here, and the rest is announced.
 */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

/* Before the view is made, since held paths become locked ones. */
MUST_USE bool no_watch_apply(struct file_plan *files, const struct file_inputs *inputs,
                             struct error *err);
