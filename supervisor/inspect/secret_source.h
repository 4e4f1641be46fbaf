/* Where the value of a secret comes from: a command, a file, --env, the variable, or .npmrc. */
#pragma once

#include "conf/config.h"
#include "conf/project.h"
#include "proxy/inspect/secrets.h"

/* Read in place, so that no copy is left behind in freed memory. */
struct secret_value {
    size_t length;
    char bytes[SECRET_MOST_BYTES + 3];
};

bool secret_source_is_given(const struct config *config);

/* The names in --secret, once each. Fails if a file or command is for a name that is not there. */
MUST_USE bool secret_source_names(const struct config *config, struct strings *names,
                                  struct error *err);

/* What follows "NAME=" in a setting, or NULL if it is for another name. */
const char *secret_source_setting(const struct setting *setting, const char *name);

MUST_USE bool secret_source_read(const struct config *config, const struct project *project,
                                 const char *name, struct secret_value *value, struct error *err);
