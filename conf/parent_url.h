/* One parent proxy, and the URL that names it. */
#pragma once

#include "conf/host.h"

enum {
    LOGIN_PART_SIZE = 256 /* the most that SOCKS can carry */
};

enum parent_protocol {
    PARENT_NONE,
    PARENT_HTTP,
    PARENT_HTTPS,
    PARENT_SOCKS5,
    PARENT_UNUSABLE, /* a variable names one, in a way that cannot be understood */
};

struct parent {
    enum parent_protocol protocol;
    struct endpoint endpoint;
    const char *fault; /* for PARENT_UNUSABLE */
    bool has_login;
    char user[LOGIN_PART_SIZE], password[LOGIN_PART_SIZE];
};

/* Reads a URL, or "none". The error never quotes it, since it may hold a password. */
MUST_USE bool parent_parse(struct span url, struct parent *parent, struct error *err);

/* The password as the URL spells it, before percent-decoding. Empty if there is none. */
struct span parent_encoded_password(struct span url);
