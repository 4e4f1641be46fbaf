/* The certificate database that Chromium reads on Linux, made by the system's own NSS library. */
#pragma once

#include "ca/bundle.h"

#define NSS_CERTIFICATES_FILE "cert9.db"
#define NSS_KEYS_FILE "key4.db"

enum nss_result {
    NSS_DONE,
    NSS_PARTLY, /* the library or the existing file is there, but was of no use */
    NSS_FAILED,
};

/*
 * Makes the two files of a database that trusts the bundle, and all that the certificates file
 * at `existing` does, if there is one. It holds no key. Without NSS, and so without Chromium, they
 * stay empty. The library stays loaded and the working directory is lost, so call this late in a
 * process of its own.
 */
MUST_USE enum nss_result nss_store_make(const struct bundle *bundle, const char *existing,
                                        struct buffer *certificates, struct buffer *keys,
                                        struct error *err);
