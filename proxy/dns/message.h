/* DNS queries and their answers (RFC 1035), as pure functions of bytes. */
#pragma once

#include "base/buffer.h"
#include "base/ip.h"

enum {
    DNS_TYPE_A = 1,
    DNS_TYPE_AAAA = 28,
};

enum dns_code {
    DNS_IGNORE = -1, /* not even a query */
    DNS_NO_ERROR = 0,
    DNS_FORMAT_ERROR = 1,
    DNS_SERVER_FAILURE = 2,
    DNS_NO_SUCH_NAME = 3,
    DNS_NOT_IMPLEMENTED = 4,
};

struct dns_query {
    unsigned id, flags, type;
    struct span question; /* as sent; empty if it could not be read */
    size_t name_length;
    char name[256]; /* labels joined by dots; a dot within one becomes a backslash */
};

enum dns_code dns_parse_query(struct span bytes, struct dns_query *query);

/* With one record if `address` has a length. */
void dns_write_answer(const struct dns_query *query, enum dns_code code, const struct ip *address,
                      struct buffer *out);
