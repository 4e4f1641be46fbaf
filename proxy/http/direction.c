#include "proxy/http/direction.h"

void half_release(struct connection *conn, struct half *half)
{
    http_message_clear(&half->message);
    flow_release(&half->flow, &conn->proxy->pipes, NULL);
}

void half_renew(struct connection *conn, struct half *half, llhttp_type_t type)
{
    half_release(conn, half);
    http_message_init(&half->message, type);
}

void half_begin_body(struct half *half, uint64_t unstated_length)
{
    enum http_framing framing = half->message.framing;
    half->more_chunks = framing == HTTP_BODY_CHUNKED;
    half->flow.allowance =
        framing == HTTP_BODY_UNSTATED ? unstated_length : half->message.content_length;
}

static bool copy_chunks(struct half *half, struct stream *from, struct stream *to)
{
    enum parse_result parsed = http_copy_chunks(&half->message, &from->in, &to->out);
    half->more_chunks = parsed != PARSE_DONE;
    return parsed != PARSE_INVALID;
}

enum io half_pump_body(struct connection *conn, struct half *half, struct stream *from,
                       struct stream *to)
{
    if (half->more_chunks && flow_can_join(from, to) && !copy_chunks(half, from, to))
        return IO_READ_ERROR;
    enum io result;
    while ((result = flow_pump(&half->flow, &conn->proxy->pipes, from, to)) == IO_DONE &&
           half->more_chunks) {
        if (!buffer_length(&from->in) && (result = stream_fill(from)) != IO_DONE)
            break;
        if (!copy_chunks(half, from, to))
            return IO_READ_ERROR;
    }
    return result;
}
