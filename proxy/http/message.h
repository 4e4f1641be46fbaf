/*
 * Reads one HTTP/1 message, as a pure function of bytes. A request is read by llhttp, and refused
 * wherever two parsers could disagree on where it ends. A response is read leniently, and comes out
 * in a form on which they cannot.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "proxy/inspect/mask.h"

#include <llhttp.h>

enum {
    HTTP_MOST_HEAD_BYTES = 64 * 1024,
    HTTP_MOST_RESPONSE_BYTES = 256 * 1024, /* of its head; as in browsers */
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

    /* Of a response alone. The caller sets `request_method` before the head is read. */
    bool is_response;
    llhttp_method_t request_method;
    enum {
        HTTP_AWAITS_STATUS,
        HTTP_AWAITS_FIELD,
        HTTP_AWAITS_CHUNK_SIZE,
        HTTP_AWAITS_CHUNK_END,
        HTTP_AWAITS_TRAILER,
    } awaited;
    struct buffer line;
    uint64_t chunk_left;
    bool may_fold;
    bool drops_framing; /* set by the caller: http_copy_chunks writes the bare content */
    bool is_ambiguous;  /* the sender may have meant it to end elsewhere, so `keep_alive` is off */
    bool is_compressed; /* by a transfer coding */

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

bool http_response_has_body(const struct http_message *response);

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

/* What the readers of requests and of responses share. */

/* By its version and its Connection field. */
bool http_asks_to_stay(const struct http_message *message);

/* Takes a piece of a chunked body. False if memory ran out. */
MUST_USE bool http_pass_body(struct http_message *message, struct span piece);

/* Reads until `is_done`, which is the response's `head_ended` or `body_ended`. */
enum parse_result http_read_response_part(struct http_message *response, struct buffer *in,
                                          const bool *is_done);

/* Returns a problem, or NULL. */
const char *http_settle_framing(struct http_message *response);
