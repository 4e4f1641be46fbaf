/* Parts of a back end's `supported_options`. An option that no list names is refused by name. */
#pragma once

#include "conf/options.h"

/* The planner, the file guard or the supervisor sees to these, or says that they do not apply. */
#define OPTIONS_OF_EVERY_JAIL                                                                      \
    OPTION_BACKEND, OPTION_LEVEL, OPTION_IF_UNAVAILABLE, OPTION_WORKSPACE, OPTION_CONFIG,          \
        OPTION_CONTROL_FD, OPTION_NAME, OPTION_DETACH, OPTION_ENV, OPTION_UNSET, OPTION_AUDIT_LOG, \
        OPTION_LOG_SIZE, OPTION_LOG_KEEP, OPTION_FAIL_ON_DENY, OPTION_QUIET, OPTION_READ_ONLY,     \
        OPTION_RECORD, OPTION_TIMEOUT, OPTION_MEMORY, OPTION_CPUS, OPTION_PIDS, OPTION_WRITE,      \
        OPTION_WRITE_IF_PRESENT, OPTION_ONLY_LISTED_WRITES, OPTION_READ, OPTION_REOPEN,            \
        OPTION_HIDE, OPTION_PROTECT, OPTION_UNPROTECT, OPTION_SEARCH_DEPTH, OPTION_FRESH_HOME,     \
        OPTION_ALLOW_NAMESPACES, OPTION_TRUSTD

/* With `lacks_network`, the planner refuses those of them that grant something. */
#define OPTIONS_OF_THE_PROXY                                                                       \
    OPTION_ALLOW, OPTION_DENY, OPTION_ALLOW_PRIVATE, OPTION_ASK, OPTION_GROUP, OPTION_DENY_REASON, \
        OPTION_CONNECT_TIMEOUT, OPTION_HOST_PORT, OPTION_PUBLISH, OPTION_UPSTREAM_PROXY,           \
        OPTION_UPSTREAM_HTTP, OPTION_UPSTREAM_HTTPS, OPTION_UPSTREAM_PAC, OPTION_NO_PROXY,         \
        OPTION_UPSTREAM_CA, OPTION_EXTRA_CA, OPTION_INSPECT, OPTION_NO_INSPECT, OPTION_CA_CERT,    \
        OPTION_CA_KEY, OPTION_ALLOW_REQUEST, OPTION_DENY_REQUEST, OPTION_REFUSE_OPAQUE,            \
        OPTION_STRIP_FIELD, OPTION_SECRET, OPTION_SECRET_FILE, OPTION_SECRET_COMMAND,              \
        OPTION_AUTO_SECRETS
