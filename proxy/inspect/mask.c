#include "proxy/inspect/mask.h"

#include <string.h>

enum {
    GRPC_HEADER_BYTES = 5,
    WEBSOCKET_SHORT_LENGTH = 126,
    WEBSOCKET_LONG_LENGTH = 127,
};

void replacements_apply(const struct replacements *replacements, char *bytes, size_t length)
{
    for (const struct replacement *one = replacements->items;
         one < replacements->items + replacements->count; one++)
        text_overwrite_all(bytes, length, (struct span){one->real, one->length}, one->stand_in);
}

/* The length of the frame's body, once its header is whole (RFC 6455, section 5.2). */
static bool read_frame_length(const struct mask *mask, uint64_t *length)
{
    size_t from = 1;
    size_t to = GRPC_HEADER_BYTES;
    *length = 0;
    if (mask->boundary == BOUNDARY_WEBSOCKET_FRAME) {
        unsigned first = mask->header[1] & 0x7f;
        from = 2;
        to = first == WEBSOCKET_LONG_LENGTH ? 10 : first == WEBSOCKET_SHORT_LENGTH ? 4 : 2;
        *length = to == from ? first : 0;
    }
    for (size_t i = from; i < to; i++)
        *length = *length << 8 | mask->header[i];
    return mask->header_length >= to;
}

static bool ends_frame(struct mask *mask, struct span bytes)
{
    while (bytes.length) {
        size_t skipped = (size_t)SMALLER(mask->left_in_frame, bytes.length);
        mask->left_in_frame -= skipped;
        uint64_t length;
        if (!skipped) {
            mask->header[mask->header_length++] = (uint8_t)bytes.data[0];
            if (read_frame_length(mask, &length)) {
                mask->left_in_frame = length;
                mask->header_length = 0;
            }
        }
        bytes = span_from(bytes, LARGER(skipped, 1));
    }
    return !mask->left_in_frame;
}

static size_t possible_start(const struct replacement *replacement, struct span bytes)
{
    size_t longest = 0;
    for (size_t length = 1; length < replacement->length && length <= bytes.length; length++) {
        const char *start = bytes.data + bytes.length - length;
        if (replacement->is_token ? !text_is_token_byte(*start) : (uint8_t)*start < ' ')
            break;
        if (!memcmp(start, replacement->stand_in, SMALLER(length, replacement->public_length)))
            longest = length;
    }
    return longest;
}

static size_t count_waiting(const struct replacements *replacements, struct span masked)
{
    size_t waiting = 0;
    for (size_t i = 0; i < replacements->count; i++) {
        size_t start = possible_start(&replacements->items[i], masked);
        waiting = LARGER(waiting, start);
    }
    return waiting;
}

/*
 * Masking one secret can overwrite the prefix of another that overlaps it, so this looks at the
 * unmasked bytes. Only a complete prefix counts, which limits what the delay reveals.
 */
static size_t count_after_prefix(const struct replacements *replacements, struct span unmasked)
{
    size_t waiting = 0;
    for (const struct replacement *one = replacements->items;
         one < replacements->items + replacements->count; one++) {
        size_t start = one->public_length ? possible_start(one, unmasked) : 0;
        waiting = start >= one->public_length ? LARGER(waiting, start) : waiting;
    }
    return waiting;
}

/* Keeps twice the longest secret: the bytes that may be held, and a secret that overlaps them. */
static void keep_recent(struct mask *mask, struct span unmasked)
{
    size_t longest = mask->replacements->count ? mask->replacements->items[0].length : 0;
    buffer_clear(&mask->recent);
    buffer_add_span(&mask->recent,
                    span_from(unmasked, unmasked.length - SMALLER(unmasked.length, 2 * longest)));
}

/*
 * Held bytes are masked again from the unmasked input. Otherwise, replacing a secret that is part
 * of a longer one would keep the longer one from being found.
 */
void mask_pass(struct mask *mask, struct span bytes, struct buffer *out)
{
    if (!mask->replacements) {
        buffer_add_span(out, bytes);
        return;
    }
    struct span recent = buffer_span(&mask->recent);
    size_t length = recent.length + bytes.length;
    char *joined = bytes.length ? buffer_reserve(out, length) : NULL;
    if (!joined)
        return;
    memcpy(joined, recent.data, recent.length);
    memcpy(joined + recent.length, bytes.data, bytes.length);
    keep_recent(mask, (struct span){joined, length});
    size_t begun = count_after_prefix(mask->replacements, (struct span){joined, length});
    replacements_apply(mask->replacements, joined, length);

    size_t unsent = SMALLER(buffer_length(&mask->held) + bytes.length, length);
    memmove(joined, joined + length - unsent, unsent);
    bool at_boundary = mask->boundary != BOUNDARY_TEXT && ends_frame(mask, bytes);
    size_t waiting = count_waiting(mask->replacements, (struct span){joined, unsent});
    waiting = at_boundary ? 0 : LARGER(waiting, SMALLER(begun, unsent));
    buffer_clear(&mask->held);
    buffer_add(&mask->held, joined + unsent - waiting, waiting);
    buffer_commit(out, unsent - waiting);
    out->failed |= mask->held.failed || mask->recent.failed;
}

void mask_finish(struct mask *mask, struct buffer *out)
{
    buffer_add_span(out, buffer_span(&mask->held));
    buffer_clear(&mask->held);
    buffer_clear(&mask->recent);
}

void mask_clear(struct mask *mask)
{
    buffer_clear(&mask->held);
    buffer_clear(&mask->recent);
    *mask = (struct mask){0};
}
