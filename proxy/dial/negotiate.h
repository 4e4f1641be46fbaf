/* Kerberos logins for parent proxies (RFC 4559), through the system's GSSAPI library. */
#pragma once

#include "conf/host.h"

struct negotiation {
    char host[HOST_NAME_SIZE];
    struct error error;
    size_t token_length; /* 0 on failure */
    uint8_t token[48 * 1024];
};

/* Takes a struct negotiation. Loads the library, and may wait for the KDC: run it as a task. */
void negotiate_make_token(void *data);
