/*
 * Keys of Anthropic's sandbox-runtime that are no option here. One that cannot be honoured is an
 * error if ignoring it would weaken the policy, and a remark if not.
 */
#pragma once

#include "conf/json_keys.h"

struct srt_key;

typedef bool srt_loader(const struct json_place *place, const struct srt_key *key, json_t *value);

struct srt_key {
    const char *key;
    const char *type; /* as JSON Schema names it */
    srt_loader *load;
    const char *why;
};

extern const struct srt_key srt_keys[];
extern const size_t srt_key_count;

MUST_USE bool srt_load(const struct json_place *place, const struct srt_key *key, json_t *value);
