/* The parameters of each method. The readers below meet only what params_check has passed. */
#pragma once

#include "base/list.h"
#include "cli/serve/request.h"

#define PARAMS_NARROWING \
    "allow,deny,allow_command,deny_command,write,hide,protect,no_network,read_only"

/* Fails for an unknown method, and for a missing, unknown or invalid parameter. Drops nulls. */
MUST_USE bool params_check(struct request *request);

static inline json_t *params_get(const struct request *request, const char *name)
{
    return json_object_get(request->params, name);
}

/* NULL if it is absent. */
const char *params_text(const struct request *request, const char *name);

bool params_flag(const struct request *request, const char *name);
uint64_t params_count(const struct request *request, const char *name, uint64_t fallback);
uint64_t params_timeout_ms(const struct request *request, uint64_t fallback);
bool params_use_base64(const struct request *request);
int params_signal(const struct request *request);

/* Appends the strings of an array. False if memory ran out. */
MUST_USE bool params_add_texts(const struct request *request, const char *name,
                               struct strings *list);
