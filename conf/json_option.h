/* Turns a JSON value into the values of one option. */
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
    const char *outer; /* the key of the object that holds these keys, or NULL at the top */
};

/* "FILE: KEY". Returns `out`. */
const char *json_place_name(const struct json_place *place, char *out, size_t size);

/* Each fails with the file and key in front. */
MUST_USE bool json_add_option(const struct json_place *place, enum option_id id, json_t *value);
MUST_USE bool json_add_one(const struct json_place *place, enum option_id id, json_t *value);
MUST_USE bool json_add_text_option(const struct json_place *place, enum option_id id,
                                   const char *text);

/* Adds "KEY VALUE" for each member of an object; a list as the value gives one for each item. */
MUST_USE bool json_add_pairs(const struct json_place *place, enum option_id id, json_t *object);

/* Sets the error, and returns false. */
bool json_reject(const struct json_place *place, const char *why);
