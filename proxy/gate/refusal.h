/* Why a request was not served, and how each protocol says so. */
#pragma once

#include "audit/event.h"
#include "conf/host.h"

enum refusal_kind {
    REFUSAL_TOLERATED, /* only logged */
    REFUSAL_NOT_ALLOWED,
    REFUSAL_DENIED,
    REFUSAL_PRIVATE_ADDRESS,
    REFUSAL_BAD_HOST,
    REFUSAL_AMBIGUOUS,
    REFUSAL_MISDIRECTED,
    REFUSAL_OPAQUE,
    REFUSAL_SECRET_WITHHELD, /* only logged */
    REFUSAL_BAD_REQUEST,
    REFUSAL_HEAD_TOO_LARGE,
    REFUSAL_STALLED,
    REFUSAL_SOCKS_COMMAND,
    REFUSAL_SOCKS_ADDRESS_TYPE,
    REFUSAL_NO_ADDRESS,
    REFUSAL_CONNECTION_REFUSED,
    REFUSAL_UNREACHABLE,
    REFUSAL_TIMEOUT,
    REFUSAL_BAD_RESPONSE,
    REFUSAL_BAD_CERTIFICATE,
    REFUSAL_ORIGIN_TLS,
    REFUSAL_CLIENT_TLS,
    REFUSAL_PARENT_DOWN,
    REFUSAL_PARENT_LOGIN,
    REFUSAL_PARENT_REFUSED,
    REFUSAL_PAC,
    REFUSAL_NO_TOKEN,
    REFUSAL_BAD_TOKEN,
    REFUSAL_OVERLOADED,
    REFUSAL_NO_AUDIT,
};

struct refusal_codes {
    enum verdict verdict;
    const char *reason; /* in the log */
    unsigned http_status;
    const char *http_phrase;
    uint8_t socks_reply;
};

/* What the log says of a request to an inspected host. */
struct request_record {
    const char *host, *method, *path; /* in the same allocation */
    char *rule;
    uint64_t began_at;
    unsigned status;
    bool is_admitted;
};

struct refusal {
    enum refusal_kind kind;
    struct endpoint subject; /* an empty name if there is none; as sent if it is invalid */
    struct ip address;
    const char *rule;
    const struct request_record *request; /* or NULL */
    unsigned parent_status;
    bool is_logged;
    char detail[512];
    char fix[1024];
};

/* `subject` may be NULL. */
void refusal_set(struct refusal *refusal, enum refusal_kind kind, const struct endpoint *subject,
                 const char *format, ...) PRINTF_LIKE(4, 5);

const struct refusal_codes *refusal_codes(const struct refusal *refusal);

/* Sets the fix to the narrowest use of an option that takes rules. */
void refusal_suggest(struct refusal *refusal, const char *option);

/* For the X-Proxy-Error header. */
const char *refusal_label(const struct refusal *refusal);

/* A line that explains it. */
void refusal_write_text(const struct refusal *refusal, struct buffer *out);

/* A whole HTTP/1 response that explains it. */
void refusal_write_http(const struct refusal *refusal, struct buffer *out);
