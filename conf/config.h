/*
 * The configuration: for each option, the validated values that were given and where each came
 * from. Sources are added weakest first, so lists add up and the last single value wins.
 * A zeroed config is empty.
 */
#pragma once

#include "conf/options.h"

struct setting {
    char *value;
    const char *source; /* lives in the same allocation as the value */
};

struct settings {
    struct setting *items;
    size_t count;
};

struct config {
    struct settings settings[OPTION_COUNT];
};

/* Validates and adds a value. The error starts with `source`. */
MUST_USE bool config_add(struct config *config, enum option_id id, struct span value,
                         const char *source, struct error *err);

/* Adds the SANDY_ variables of this process. */
MUST_USE bool config_add_environment(struct config *config, struct error *err);

/* The strongest value, else the default, else NULL. */
const char *config_value(const struct config *config, enum option_id id);

bool config_is(const struct config *config, enum option_id id, const char *value);
bool config_flag(const struct config *config, enum option_id id);

void config_clear(struct config *config);
