/*
 * Turns secrets back into their stand-ins in what an origin sends. Bytes at the end that might
 * begin a secret wait for the next ones. Which those are follows only from what the jail knows,
 * the prefix and the alphabet: were it the value, waiting would confirm guesses byte by byte.
 * The one exception is a prefix that begins inside a secret's last bytes.
 */
#pragma once

#include "base/buffer.h"

/* One spelling of a secret, and the same of its stand-in. */
struct disguise {
    char *real, *stand_in;
    size_t length, public_length;
    bool is_token; /* it has no space or unusual punctuation */
};

/* The longest first, since one secret may be part of another. */
struct disguises {
    struct disguise *items;
    size_t count;
};

void disguises_apply(const struct disguises *disguises, char *bytes, size_t length);

/* Where nothing may wait, because the receiver needs the bytes before more will come. */
enum mask_pauses {
    PAUSES_AFTER_TEXT, /* such as the end of a line */
    PAUSES_AFTER_GRPC_MESSAGES,
    PAUSES_AFTER_WEBSOCKET_FRAMES,
};

/* A zeroed mask changes nothing. */
struct mask {
    const struct disguises *disguises;
    enum mask_pauses pauses;
    struct buffer held;   /* masked */
    struct buffer recent; /* the last bytes as they came, which end in those that are held */
    uint8_t header[10], header_length;
    uint64_t left_in_frame;
};

void mask_pass(struct mask *mask, struct span bytes, struct buffer *out);

/* At the end: lets go of what waits. */
void mask_finish(struct mask *mask, struct buffer *out);

void mask_clear(struct mask *mask);
