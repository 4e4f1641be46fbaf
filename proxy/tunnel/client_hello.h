/* Finds the server name in a TLS ClientHello (RFC 8446, section 4.1.2; RFC 6066, section 3). */
#pragma once

#include "base/cursor.h"

struct client_hello {
    bool has_server_name;
    size_t server_name_length;
    char server_name[256];
};

/* `bytes` start at the first record. The hello may be spread over any number of records. */
enum parse_result client_hello_parse(struct span bytes, struct client_hello *hello);
