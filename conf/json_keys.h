/* The keys of a JSON configuration: those of the option table, and those of sandbox-runtime. */
#pragma once

#include "base/list.h"
#include "conf/config.h"

#include <jansson.h>

/* Where in which file the loader is, and where its results go. */
struct json_place {
    struct config *config;
    const char *file, *key;
    struct strings *remarks;
    struct error *err;
    json_t *root;
};

MUST_USE bool json_keys_load(const struct json_place *place, json_t *root);

/* The JSON Schema of what json_keys_load takes. */
MUST_USE json_t *json_keys_schema(void);

/* Each fails with the file and key in front. */
MUST_USE bool json_add_option(const struct json_place *place, enum option_id id, json_t *value);
MUST_USE bool json_add_text_option(const struct json_place *place, enum option_id id,
                                   const char *text);

/* Adds "KEY VALUE" for each member of an object; a list as the value gives one for each item. */
MUST_USE bool json_add_pairs(const struct json_place *place, enum option_id id, json_t *object);

/* Sets the error, and returns false. */
bool json_reject(const struct json_place *place, const char *why);
