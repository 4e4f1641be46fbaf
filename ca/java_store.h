/* Java's trust stores. Every Java reads the JKS format, which is simple enough to write here. */
#pragma once

#include "ca/bundle.h"

#define JAVA_STORE_PASSWORD "changeit"

/* Adds the trusted certificates of a JKS or PKCS #12 store. */
MUST_USE bool java_store_read(const char *path, const char *password, struct bundle *bundle,
                              struct error *err);

void java_store_write(const struct bundle *bundle, struct buffer *out);

/* In a store that was written here, puts a certificate in the place of one of the same length. */
MUST_USE bool java_store_replace(char *store, size_t length, struct span old, struct span next);
