/* One key of sandbox-runtime's settings, and how it is loaded. */
#pragma once

#include "conf/json_option.h"

struct srt_key;

typedef bool srt_loader(const struct json_place *place, const struct srt_key *key, json_t *value);

struct srt_key {
    const char *key;
    const char *type; /* as JSON Schema names it */
    srt_loader *load;
    const char *why;
};
