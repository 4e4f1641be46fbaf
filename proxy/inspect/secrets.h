/* Values that the jail knows only by a stand-in of the same length. */
#pragma once

#include "base/digest.h"
#include "conf/ruleset.h"
#include "proxy/inspect/mask.h"

enum {
    SECRET_MOST_BYTES = 8192
};

struct secret {
    char *name, *stand_in;
    const char *real; /* NULL until secrets_set_value */
    size_t length, prefix_length;
    struct ruleset hosts;
};

/* A zeroed one holds none. */
struct secrets {
    struct secret *items;
    size_t count;
    struct replacements replacements;
    uint8_t key[DIGEST_BYTES]; /* random; set it before a secret is added */
};

/* Makes a stand-in from the key, the name, and the value's length, prefix and alphabet. */
MUST_USE struct secret *secrets_add(struct secrets *secrets, const char *name, struct span value);

/* Gives a secret its real value, which has the length of its stand-in. */
MUST_USE bool secrets_set_value(struct secrets *secrets, struct secret *secret, const char *value);

bool secret_is_for(const struct secret *secret, const struct endpoint *target);

/*
 * Whether the value of a header holds the stand-in, as it is or in Basic credentials. With
 * `inserts_real`, the stand-in is replaced by the real value.
 */
bool secret_find(const struct secret *secret, char *value, size_t length, bool inserts_real);

void secrets_clear(struct secrets *secrets);
