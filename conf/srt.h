/*
 * Keys of Anthropic's sandbox-runtime that have no option of their own. One that cannot be honoured
 * is an error if ignoring it would weaken the policy, and a notice if not.
 */
#pragma once

#include "conf/srt_key.h"

extern const struct srt_key srt_keys[];
extern const size_t srt_key_count;

MUST_USE bool srt_load(const struct json_place *place, const struct srt_key *key, json_t *value);
