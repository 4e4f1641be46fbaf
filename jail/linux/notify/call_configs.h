/* Tells files/git/config_edits.h of the calls on git configurations that no mount protects. */
#pragma once

#include "jail/linux/notify/call_paths.h"

/* Before a call goes ahead. True if it has been carried out here instead, and has succeeded. */
MUST_USE bool call_configs_follow(const struct reported_call *reported,
                                  const struct call_path found[2]);
