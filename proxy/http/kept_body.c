#include "proxy/http/kept_body.h"

enum {
    MOST_KEPT_BYTES = 256 * 1024,
    PAUSE_MS = 1000,
};

void kept_body_drop(struct connection *conn, struct kept_body *kept)
{
    if (kept->is_whole)
        timer_stop(&conn->deadline);
    buffer_clear(&kept->bytes);
    kept->is_whole = false;
}

static bool take_input(struct connection *conn, struct buffer *kept, struct http_direction *request)
{
    struct buffer *in = &conn->client->in;
    size_t before = buffer_length(kept);
    enum parse_result parsed = PARSE_DONE;
    if (request->more_chunks) {
        parsed = http_copy_chunks(&request->message, in, kept);
        request->more_chunks = parsed != PARSE_DONE;
    } else {
        size_t length = (size_t)SMALLER(buffer_length(in), request->flow.allowance);
        buffer_add(kept, buffer_span(in).data, length);
        buffer_consume(in, length);
        request->flow.allowance -= length;
        request->flow.taken += length;
    }
    buffer_add_span(&conn->origin->out, span_from(buffer_span(kept), before));
    return parsed != PARSE_INVALID && !kept->failed;
}

/* Parents send their 407 as soon as they have the head. One that is known needs no wait. */
static bool awaits_first_answer(struct connection *conn)
{
    if (parent_memory_of(&conn->proxy->parent_memories, &conn->parent->endpoint)->has_answered)
        return false;
    if (!conn->deadline.handle)
        connection_set_deadline(conn, PAUSE_MS);
    return !conn->deadline.expired;
}

enum io kept_body_copy(struct connection *conn, struct kept_body *kept,
                       struct http_direction *request)
{
    while (kept->is_whole) {
        if (!take_input(conn, &kept->bytes, request))
            return IO_READ_ERROR;
        /* A parent that stops reading may have sent a 407, and then the rest is still needed. */
        if (stream_flush(conn->origin) != IO_DONE)
            return IO_WAIT;
        if (!request->more_chunks && !request->flow.allowance)
            return IO_DONE;
        enum io result = IO_DONE;
        if (buffer_length(&kept->bytes) < MOST_KEPT_BYTES)
            result = stream_fill(conn->client);
        else if (awaits_first_answer(conn))
            result = IO_WAIT;
        else
            kept_body_drop(conn, kept);
        if (result != IO_DONE)
            return result;
    }
    return http_direction_copy_body(conn, request, conn->client, conn->origin);
}
