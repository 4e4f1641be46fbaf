/* The keys of a JSON configuration: those of the option table, and those of sandbox-runtime. */
#pragma once

#include "conf/json_option.h"

MUST_USE bool json_keys_load(const struct json_place *place, json_t *root);

/* Whether that is a key or a section. */
bool json_keys_include(const char *key);

/* Sets an error that suggests the nearest key, and returns false. */
bool json_keys_reject_unknown(const struct json_place *place);

/* The JSON Schema of what json_keys_load takes. */
MUST_USE json_t *json_keys_schema(void);
