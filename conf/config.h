/*
 * The configuration: for each option, the validated values that were given and where each came
 * from. Sources are added weakest first, so lists add up and the last single value wins.
 * A zeroed config is empty.
 */
#pragma once

#include "base/buffer.h"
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

/* Adds all of `stronger`. */
MUST_USE bool config_merge(struct config *config, const struct config *stronger, struct error *err);

/* A value fit to be shown: escaped, and without its secret. Returns `out`. */
char *config_show(enum option_id id, const char *value, char *out, size_t size);

/* Appends a line with the option, its value so shown, and its source. */
void config_describe(enum option_id id, const struct setting *setting, struct buffer *out);

/* The strongest value, else the default, else NULL. */
const char *config_value(const struct config *config, enum option_id id);

bool config_is(const struct config *config, enum option_id id, const char *value);
bool config_flag(const struct config *config, enum option_id id);

void config_forget(struct config *config, enum option_id id);
void config_clear(struct config *config);
