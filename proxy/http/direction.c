#include "proxy/http/direction.h"

void http_direction_release(struct connection *conn, struct http_direction *direction)
{
    http_message_clear(&direction->message);
    flow_release(&direction->flow, &conn->proxy->pipes, NULL);
}

void http_direction_reset(struct connection *conn, struct http_direction *direction,
                          llhttp_type_t type)
{
    http_direction_release(conn, direction);
    http_message_init(&direction->message, type);
}

void http_direction_begin_body(struct http_direction *direction, uint64_t unstated_length)
{
    enum http_framing framing = direction->message.framing;
    direction->more_chunks = framing == HTTP_BODY_CHUNKED;
    direction->flow.allowance =
        framing == HTTP_BODY_UNSTATED ? unstated_length : direction->message.content_length;
}

static bool copy_chunks(struct http_direction *direction, struct stream *from, struct stream *to)
{
    enum parse_result parsed = http_copy_chunks(&direction->message, &from->in, &to->out);
    direction->more_chunks = parsed != PARSE_DONE;
    return parsed != PARSE_INVALID;
}

enum io http_direction_copy_body(struct connection *conn, struct http_direction *direction,
                                 struct stream *from, struct stream *to)
{
    if (direction->more_chunks && flow_can_join(from, to) && !copy_chunks(direction, from, to))
        return IO_READ_ERROR;
    enum io result;
    while ((result = flow_copy(&direction->flow, &conn->proxy->pipes, from, to)) == IO_DONE &&
           direction->more_chunks) {
        if (!buffer_length(&from->in) && (result = stream_fill(from)) != IO_DONE)
            break;
        if (!copy_chunks(direction, from, to))
            return IO_READ_ERROR;
    }
    return result;
}
