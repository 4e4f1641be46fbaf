/* Claude Code's settings.json, or its `sandbox` object, whose keys are sandbox-runtime's. */
#pragma once

#include "conf/json_option.h"

/* Whether the document has a key that only Claude Code's settings have. */
bool claude_settings_recognise(const struct json_place *place);

MUST_USE bool claude_settings_load(const struct json_place *place);
