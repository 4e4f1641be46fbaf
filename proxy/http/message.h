/*
 * Reads one HTTP/1 message with llhttp, as a pure function of bytes. It is stricter than llhttp
 * wherever two parsers could disagree on where a message ends.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "proxy/inspect/mask.h"

#include <llhttp.h>

enum {
    HTTP_MOST_HEAD_BYTES = 64 * 1024
};

enum http_framing {
    HTTP_BODY_UNSTATED, /* none in a request; until the connection closes in a response */
    HTTP_BODY_LENGTH,
    HTTP_BODY_CHUNKED,
};

struct http_field {
    struct span name, value;
};

/* Must not move while in use. HTTP/2 uses a zeroed one, for its fields alone. */
struct http_message {
    llhttp_t parser;
    struct buffer text; /* the target or reason, then each name and value, all ending in NUL */
    struct buffer *body_out;
    struct mask *mask; /* what a chunked body passes through, or NULL */
    uint64_t chunked_bytes;
    size_t head_bytes, trailers_at;
    const char *problem; /* after PARSE_INVALID */
    char previous_byte;
    bool started, head_ended, body_ended, too_large;

    /* Once the head has been read. */
    bool keep_alive;
    enum http_framing framing;
    uint64_t content_length;
};

void http_message_init(struct http_message *message, llhttp_type_t type);
void http_message_clear(struct http_message *message);

/* Consumes the head from `in`, however it is split, and nothing after it. */
enum parse_result http_read_head(struct http_message *message, struct buffer *in);

/* Consumes a chunked body from `in`, and writes it to `out` in chunks framed anew. */
enum parse_result http_copy_chunks(struct http_message *message, struct buffer *in,
                                   struct buffer *out);

const char *http_method(const struct http_message *request);

/* The target of a request, or the reason phrase of a response. */
struct span http_start_text(const struct http_message *message);

/* Steps through the fields of the head. Start with *position at 0. */
bool http_next_field(const struct http_message *message, size_t *position,
                     struct http_field *field);

/* Returns how many fields have this name, and the last one's value. */
size_t http_find_field(const struct http_message *message, const char *name, struct span *value);

/* Whether a field of this name has `token` in its list. */
bool http_field_lists(const struct http_message *message, const char *name, struct span token);

bool http_is_grpc(const struct http_message *message);

/* Sets `too_large` instead, if the field would take the head over the limit. */
void http_add_field(struct http_message *message, struct span name, struct span value);
void http_drop_field(struct http_message *message, const char *name);

/* A part of the message's text, to be changed in place. */
char *http_writable(struct http_message *message, struct span part);
