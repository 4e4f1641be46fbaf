/*
 * Tells from a client's first bytes what a tunnel carries. It is lenient on purpose: whatever
 * some server might take for TLS or HTTP must reach the strict parsers, not pass unread.
 */
#pragma once

#include "base/text.h"

enum opening_kind {
    OPENING_UNCLEAR, /* harmless so far; pass it on, or a client that awaits an answer stalls */
    OPENING_MAYBE_TLS,
    OPENING_TLS,
    OPENING_HTTP1,
    OPENING_HTTP2,
    OPENING_OTHER,
};

/* A zeroed one has seen nothing. */
struct opening {
    bool started;
    uint8_t words;       /* finished so far, up to 2 */
    uint8_t word_length; /* up to the size of `word` */
    char word[8], method[8];
};

/* Give each byte once, except after OPENING_MAYBE_TLS, when the same bytes come again with more. */
enum opening_kind opening_scan(struct opening *opening, struct span bytes);
