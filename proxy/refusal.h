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
    REFUSAL_PARENT_DOWN,
    REFUSAL_PARENT_LOGIN,
    REFUSAL_PARENT_REFUSED,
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

struct refusal {
    enum refusal_kind kind;
    struct endpoint subject; /* an empty name if there is none; as sent if it is invalid */
    struct ip address;
    const char *rule;
    unsigned parent_status;
    char detail[512];
    char fix[2 * ENDPOINT_TEXT_SIZE + 64];
};

/* `subject` may be NULL. */
void refusal_set(struct refusal *refusal, enum refusal_kind kind, const struct endpoint *subject,
                 const char *format, ...) PRINTF_LIKE(4, 5);

const struct refusal_codes *refusal_codes(const struct refusal *refusal);

/* A whole HTTP response that explains it. */
void refusal_write_http(const struct refusal *refusal, struct buffer *out);
