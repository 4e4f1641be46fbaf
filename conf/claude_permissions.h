/* The rules under `permissions` that Claude Code also applies to its sandbox. */
#pragma once

#include "conf/json_option.h"

/* `base` is where a pattern with one leading slash starts; if empty, at the working directory. */
MUST_USE bool claude_permissions_load(const struct json_place *place, json_t *permissions,
                                      const char *base);
