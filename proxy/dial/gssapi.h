/* Tokens for Kerberos (RFC 4559) and NTLM logins to a parent, from the system's GSSAPI library. */
#pragma once

#include "conf/parent_url.h"

enum {
    GSSAPI_MOST_CHALLENGE_BYTES = 4096
};

struct gssapi_request {
    struct parent parent;
    bool uses_password;      /* NTLM with the parent's login, and not the user's tickets */
    size_t challenge_length; /* 0 for the first token */
    uint8_t challenge[GSSAPI_MOST_CHALLENGE_BYTES];

    struct error error;
    size_t token_length; /* 0 on failure */
    uint8_t token[48 * 1024];
};

/* Takes a struct gssapi_request. Loads the library, and may wait for the KDC: run it as a task. */
void gssapi_make_token(void *data);
