/*
 * The configuration: for each option, the validated values that were given and where each came
 * from. Sources are added weakest first, so lists add up and the last single value wins.
 * A zeroed config is empty.
 */
#pragma once

#include "base/buffer.h"
#include "conf/options.h"

/* For one option, from all sources together and with groups expanded. */
enum {
    CONFIG_MOST_RULES = 200000, /* of hosts */
    CONFIG_MOST_VALUES = 10000, /* of any other kind, which cost more each */
    CONFIG_MOST_BYTES = 48 << 20,
};

struct setting {
    char *value;
    const char *source; /* lives in the same allocation as the value */
};

struct settings {
    struct setting *items;
    size_t count, bytes;
};

struct config {
    struct settings settings[OPTION_COUNT];
    struct admin_policy *admin; /* NULL if the machine has none */
    size_t
        listed_rules; /* from plain lists. Only their size limits those, as blocklists are long */
};

#define ADMIN_POLICY_FOLDER "/etc/sandy"
#define ADMIN_POLICY_FILE ADMIN_POLICY_FOLDER "/policy.json"

/* That file, with groups expanded. The configurations that are merged from one share it. */
struct admin_policy {
    size_t references;
    struct config own;
    struct config ceiling;     /* all that is permitted, which includes the values in `own` */
    bool bounds[OPTION_COUNT]; /* whether nothing else is */
};

/* The sources of the entries that keep configuration files safe from the jail. */
#define SOURCE_HOLDS_SETTINGS "it holds settings"
#define SOURCE_HOLDS_PASSWORD "it holds a password"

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

/* The strongest value that is `name`, alone or with '=' and more after it; or NULL. */
const char *config_find_named(const struct config *config, enum option_id id, const char *name);

bool config_is(const struct config *config, enum option_id id, const char *value);
bool config_flag(const struct config *config, enum option_id id);

bool config_holds_password(const struct config *config);

void config_forget(struct config *config, enum option_id id);
void config_clear(struct config *config);
