/* Finds the server name and the protocols in a TLS ClientHello (RFC 8446, section 4.1.2; RFC 6066,
 * section 3). */
#pragma once

#include "base/cursor.h"

struct client_hello {
    bool has_server_name;
    size_t server_name_length;
    char server_name[256];
    size_t protocols_length; /* 0 if there is no ALPN list, or it does not fit */
    char protocols[512];
};

/* `bytes` start at the first record. The hello may be spread over any number of records. */
enum parse_result client_hello_parse(struct span bytes, struct client_hello *hello);

bool client_hello_offers(const struct client_hello *hello, const char *protocol);
