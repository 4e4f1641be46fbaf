/* The one table of options. It gives parsing, validation, variables, JSON keys and --help. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum option_id {
    OPTION_ALLOW,
    OPTION_DENY,
    OPTION_NO_NETWORK,
    OPTION_ALLOW_PRIVATE,
    OPTION_ASK,
    OPTION_GROUP,
    OPTION_DENY_REASON,
    OPTION_CONNECT_TIMEOUT,
    OPTION_HOST_PORT,
    OPTION_PUBLISH,
    OPTION_TRUSTD,
    OPTION_LISTEN,
    OPTION_TOKEN,
    OPTION_UPSTREAM_PROXY,
    OPTION_UPSTREAM_HTTP,
    OPTION_UPSTREAM_HTTPS,
    OPTION_UPSTREAM_PAC,
    OPTION_NO_PROXY,
    OPTION_UPSTREAM_CA,
    OPTION_EXTRA_CA,
    OPTION_INSPECT,
    OPTION_NO_INSPECT,
    OPTION_CA_CERT,
    OPTION_CA_KEY,
    OPTION_ALLOW_REQUEST,
    OPTION_DENY_REQUEST,
    OPTION_REFUSE_OPAQUE,
    OPTION_STRIP_FIELD,
    OPTION_SECRET,
    OPTION_SECRET_FILE,
    OPTION_SECRET_COMMAND,
    OPTION_AUTO_SECRETS,
    OPTION_WRITE,
    OPTION_KEEP_WRITABLE,
    OPTION_READ_ONLY,
    OPTION_WRITE_IF_PRESENT,
    OPTION_ONLY_LISTED_WRITES,
    OPTION_READ,
    OPTION_REOPEN,
    OPTION_HIDE,
    OPTION_PROTECT,
    OPTION_HOLD,
    OPTION_UNPROTECT,
    OPTION_SEARCH_DEPTH,
    OPTION_UNIX_SOCKET,
    OPTION_SSH_AGENT,
    OPTION_OVERLAY,
    OPTION_FRESH_HOME,
    OPTION_NO_WATCH,
    OPTION_ALLOW_NAMESPACES,
    OPTION_DELEGATE,
    OPTION_DEVICE,
    OPTION_GPU,
    OPTION_GPG_AGENT,
    OPTION_KEEP_FD,
    OPTION_ALLOW_COMMAND,
    OPTION_DENY_COMMAND,
    OPTION_TIMEOUT,
    OPTION_MEMORY,
    OPTION_CPUS,
    OPTION_PIDS,
    OPTION_LEVEL,
    OPTION_IF_UNAVAILABLE,
    OPTION_BACKEND,
    OPTION_IMAGE,
    OPTION_AGENT,
    OPTION_WORKSPACE,
    OPTION_CONFIG,
    OPTION_CONTROL_FD,
    OPTION_NAME,
    OPTION_DETACH,
    OPTION_ENV,
    OPTION_UNSET,
    OPTION_CWD,
    OPTION_TTY,
    OPTION_BACKGROUND,
    OPTION_RESULT,
    OPTION_AUDIT_LOG,
    OPTION_LOG_SIZE,
    OPTION_LOG_KEEP,
    OPTION_RECORD,
    OPTION_FAIL_ON_DENY,
    OPTION_QUIET,
    OPTION_ENVIRONMENT,
    OPTION_SHELL,
    OPTION_TOOLS,
    OPTION_REFRESH,
    OPTION_LIST,
    OPTION_REMOVE,
    OPTION_FORCE_REMOVAL,
    OPTION_STDIO,
    OPTION_ENTER_FOLDER,
    OPTION_NIX_STORE,
    OPTION_ALL_PROJECTS,
    OPTION_DENIED, /* from here to OPTION_CSV, none goes with --verify */
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_HOST,
    OPTION_KIND,
    OPTION_RUN,
    OPTION_LOGGED_JAIL,
    OPTION_FOLLOW,
    OPTION_SUMMARY,
    OPTION_RUNS,
    OPTION_OCSF,
    OPTION_CSV,
    OPTION_VERIFY,
    OPTION_SAVE,
    OPTION_OUTPUT,
    OPTION_PORT,
    OPTION_JAIL,
    OPTION_METHOD,
    OPTION_OS,
    OPTION_SCHEMA,
    OPTION_JSON,
    OPTION_FORCE,
    OPTION_FORCE_PRUNE,
    OPTION_HOME,
    OPTION_YES,
    OPTION_COUNT,
};

enum option_shape {
    SHAPE_FLAG,     /* no value */
    SHAPE_SINGLE,   /* the strongest source wins */
    SHAPE_OPTIONAL, /* a single value that may be left out: --name[=VALUE] */
    SHAPE_LIST,     /* values add up */
    SHAPE_PAIRS,    /* a list of "KEY VALUE", from an object in a file */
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
    const char *only_for; /* the commands that take it; NULL for run and proxy, "" for none */
    const char *key;      /* in a JSON file */
    bool is_live;         /* a reload applies it */
    bool may_stand_alone; /* a list that JSON also spells as one value, without brackets */
    bool is_secret;       /* the value may hold a password */
};

extern const struct option option_table[OPTION_COUNT];

bool option_is_list(enum option_id id);
bool option_adds_up(enum option_id id);

/* Whether its value may well hold a secret, so that the log gets at most a name from it. */
bool option_is_kept_from_log(enum option_id id);

/* Whether no value of it can loosen the jail, so that a project needs no approval to set it. */
bool option_only_restricts(enum option_id id);

bool option_lists_paths(enum option_id id);
bool option_takes_numbers(enum option_id id);

/* Of two with one name, finds the one for `command`. The error suggests the nearest spelling. */
MUST_USE bool option_find(struct span name, const char *command, enum option_id *id,
                          struct error *err);
