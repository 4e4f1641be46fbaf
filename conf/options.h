/* The one table of options. It gives parsing, validation, variables and --help. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum option_id {
    OPTION_ALLOW,
    OPTION_DENY,
    OPTION_ALLOW_PRIVATE,
    OPTION_CONNECT_TIMEOUT,
    OPTION_HOST_PORT,
    OPTION_PUBLISH,
    OPTION_LISTEN,
    OPTION_TOKEN,
    OPTION_UPSTREAM_PROXY,
    OPTION_NO_PROXY,
    OPTION_UPSTREAM_CA,
    OPTION_WRITE,
    OPTION_READ,
    OPTION_HIDE,
    OPTION_PROTECT,
    OPTION_UNPROTECT,
    OPTION_SEARCH_DEPTH,
    OPTION_UNIX_SOCKET,
    OPTION_SSH_AGENT,
    OPTION_OVERLAY,
    OPTION_FRESH_HOME,
    OPTION_TIMEOUT,
    OPTION_MEMORY,
    OPTION_CPUS,
    OPTION_PIDS,
    OPTION_LEVEL,
    OPTION_ENV,
    OPTION_UNSET,
    OPTION_AUDIT_LOG,
    OPTION_FAIL_ON_DENY,
    OPTION_QUIET,
    OPTION_JSON,
    OPTION_FORCE,
    OPTION_HOME,
    OPTION_YES,
    OPTION_COUNT,
};

enum option_shape {
    SHAPE_FLAG,     /* no value */
    SHAPE_SINGLE,   /* the strongest source wins */
    SHAPE_OPTIONAL, /* a single value that may be left out: --name[=VALUE] */
    SHAPE_LIST,     /* values add up */
    SHAPE_WORDS,    /* a list whose values are split at commas and white space */
};

struct option {
    const char *name; /* without the dashes */
    enum option_shape shape;
    const char *value_name;
    bool (*validate)(struct span value, struct error *err);
    const char *variable; /* of the environment */
    const char *fallback; /* the default; for SHAPE_OPTIONAL, what no value stands for */
    const char *section;  /* starts a section of --help */
    const char *help;
    const char *only_for; /* the commands that take it; NULL for run and proxy */
    bool is_secret;       /* the value may hold a password */
};

extern const struct option option_table[OPTION_COUNT];

/* The error suggests the nearest spelling. */
MUST_USE bool option_find(struct span name, enum option_id *id, struct error *err);
