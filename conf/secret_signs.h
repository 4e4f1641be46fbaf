/* Finds what looks like a secret in a value or a line of text. All are pure functions. */
#pragma once

#include "conf/stand_ins.h"

struct secret_search {
    const struct stand_ins *stand_ins; /* these are no secrets */
    bool expands;                      /* text that starts with '$' refers to a variable */
};

struct secret_sign {
    struct span place; /* can be cut out, and leaves quotes and brackets balanced */
    bool is_login;     /* "user:password@" in a URL, which is whole without it */
};

/* The first in `text`: a login, a well-known token, a private key, or the value of a password. */
bool secret_signs_find(struct secret_search search, struct span text, struct secret_sign *sign);

/* Whether the whole value is a secret, by its name or because it is random. */
bool secret_signs_mark_value(struct secret_search search, struct span name, struct span value);

/* Either of the two. */
bool secret_signs_in_variable(struct secret_search search, struct span name, struct span value);

/* Whether `value` is one well-known token, and nothing else. */
bool secret_signs_is_token(struct span value);
