/*
 * Tells from a client's first bytes what a tunnel carries. It is lenient on purpose: whatever
 * some server might take for TLS or HTTP must reach the strict parsers, not pass unread.
 */
#pragma once

#include "base/text.h"

enum tunnel_protocol {
    PROTOCOL_UNCLEAR, /* harmless so far; pass it on, or a client that awaits an answer stalls */
    PROTOCOL_MAYBE_TLS,
    PROTOCOL_TLS,
    PROTOCOL_HTTP1,
    PROTOCOL_HTTP2,
    PROTOCOL_OTHER,
};

/* A zeroed one has seen nothing. */
struct protocol_detector {
    bool started;
    uint8_t words;       /* finished so far, up to 2 */
    uint8_t word_length; /* up to the size of `word` */
    char word[8], method[8];
};

/* Give each byte once, except after PROTOCOL_MAYBE_TLS, when the same bytes come again, and more.
 */
enum tunnel_protocol protocol_detect(struct protocol_detector *detector, struct span bytes);
