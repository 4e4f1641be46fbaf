/* Tells files/sweep/authorship.h of the calls that the file guard lets through. */
#pragma once

#include "jail/linux/notify/call_paths.h"

/* Before the call goes ahead. `found` is as call_paths_describe left it, for each of the call's
 * names. */
void call_authorship_add(const struct reported_call *reported, const struct call_path found[2]);

/* For a call that is refused, or changes nothing: a race for a protected name makes many. */
void call_authorship_add_failure(const struct reported_call *reported);
