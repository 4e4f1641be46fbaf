/*
 * Replaces secrets by their stand-ins in what an origin sends. A secret can be split across two
 * reads, so a read's last bytes are held back if they could start one. That is decided only from
 * what the jail already knows, the public prefix and the alphabet. If it depended on the value, the
 * delay would let the jail guess the secret byte by byte. The one thing that it can reveal is that
 * a secret's last bytes are the start of a prefix.
 */
#pragma once

#include "base/buffer.h"

/* A secret and its stand-in, both as they are or both in Base64. */
struct replacement {
    char *real, *stand_in;
    size_t length, public_length;
    bool is_token; /* it has no space or unusual punctuation */
};

/* The longest first, since one secret may be part of another. */
struct replacements {
    struct replacement *items;
    size_t count;
};

void replacements_apply(const struct replacements *replacements, char *bytes, size_t length);

/* Bytes that end at such a boundary are never held back, since the origin may await a reply. */
enum mask_boundary {
    BOUNDARY_TEXT, /* such as the end of a line */
    BOUNDARY_GRPC_MESSAGE,
    BOUNDARY_WEBSOCKET_FRAME,
};

/* A zeroed mask changes nothing. */
struct mask {
    const struct replacements *replacements;
    enum mask_boundary boundary;
    struct buffer held;   /* masked */
    struct buffer recent; /* the last input bytes, unmasked, including the held ones */
    uint8_t header[10], header_length;
    uint64_t left_in_frame;
};

void mask_pass(struct mask *mask, struct span bytes, struct buffer *out);

/* At the end of the input: writes the bytes that were held back. */
void mask_finish(struct mask *mask, struct buffer *out);

void mask_clear(struct mask *mask);
