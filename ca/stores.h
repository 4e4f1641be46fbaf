/* The trust stores that a jail gets: what the user had, and the CA that inspects. */
#pragma once

#include "ca/authority.h"
#include "conf/config.h"
#include "conf/project.h"

enum store {
    STORE_ALL,    /* PEM: the system's, the user's and the CA */
    STORE_SYSTEM, /* without the user's */
    STORE_EXTRA,  /* without the system's */
    STORE_JAVA,
    STORE_NSS_CERTIFICATES, /* these two are empty where there is no NSS */
    STORE_NSS_KEYS,
    STORE_COUNT,
};

struct stores {
    struct buffer of[STORE_COUNT];
};

/* The variables in which Java takes options, then NULL. */
extern const char *const java_variables[];

/* Loads NSS and leaves the working directory, so call it in a process of its own. */
MUST_USE bool stores_make(struct stores *stores, const struct authority *authority,
                          const struct config *config, const struct project *project,
                          struct error *err);

/* The trust store that the user's Java has when no option names one. */
bool stores_find_javas(char path[PATH_MAX]);
