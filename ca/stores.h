/* The trust stores that a jail gets: what the user had, and the CA that inspects. */
#pragma once

#include "ca/bundle.h"
#include "conf/config.h"
#include "conf/project.h"

enum store {
    STORE_ALL,    /* PEM: the CA, the system's and the user's */
    STORE_SYSTEM, /* the start of that, without the user's */
    STORE_EXTRA,  /* without the system's */
    STORE_JAVA,
    STORE_NSS_CERTIFICATES, /* these two are empty where there is no NSS */
    STORE_NSS_KEYS,
    STORE_ANCHOR, /* the CA alone, in DER */
    STORE_COUNT,
};

/* They lie in an image (ca/stores_image.h). */
struct stores {
    struct span of[STORE_COUNT];
    struct span image;
};

/* What they are made from, besides the CA and the system's bundle. Clear `users` afterwards. */
struct store_sources {
    struct bundle users;
    char java[PATH_MAX], java_password[PATH_MAX];
    char nss[PATH_MAX];
};

/* The variables in which Java takes options, then NULL. */
extern const char *const java_variables[];

MUST_USE bool stores_find_sources(struct store_sources *sources, const struct config *config,
                                  const struct project *project, struct error *err);

/*
 * Fills STORE_COUNT empty buffers. False if a source could not be read and was left out.
 * Loads NSS and leaves the working directory, so call it in a process of its own.
 */
bool stores_make(struct buffer *made, struct span anchor, const struct store_sources *sources);

/* The trust store that the user's Java has when no option names one. */
bool stores_find_javas(char path[PATH_MAX]);
