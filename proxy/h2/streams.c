#include "proxy/h2/streams.h"

#include <string.h>

enum {
    MOST_INTERIM_RESPONSES = 8,
    MOST_DROPPED_UPLOAD_BYTES = 16 << 20,
};

static struct h2_side *other_side(const struct h2_side *side)
{
    return &side->relay->sides[!side->party];
}

struct h2_stream *h2_stream_find(struct h2_side *side, int32_t id)
{
    struct h2_stream *stream = side->recent;
    if (stream && stream->of[side->party].id == id)
        return stream;
    LIST_FOREACH (stream, &side->relay->streams, link)
        if (stream->of[side->party].id == id)
            return side->recent = stream;
    return NULL;
}

bool h2_stream_open(struct h2_relay *relay, int32_t id)
{
    struct proxy *proxy = relay->conn->proxy;
    struct h2_stream *stream =
        proxy->h2_stream_count < H2_MOST_STREAMS_IN_ALL ? calloc(1, sizeof *stream) : NULL;
    if (!stream)
        return false;
    stream->of[H2_CLIENT] = (struct h2_stream_part){.id = id, .is_open = true};
    stream->of[H2_ORIGIN] = (struct h2_stream_part){.id = -1, .fields.is_response = true};
    stream->of[H2_CLIENT].body.limit = stream->of[H2_ORIGIN].body.limit = 2 * H2_WIDE_WINDOW;
    LIST_INSERT_HEAD(&relay->streams, stream, link);
    proxy->h2_stream_count++;
    return true;
}

static void reset(struct h2_side *side, const struct h2_stream *stream, uint32_t code)
{
    const struct h2_stream_part *part = &stream->of[side->party];
    if (part->is_open && nghttp2_submit_rst_stream(side->session, 0, part->id, code) != 0)
        side->relay->fatal_reason = "out of memory";
}

static void return_window(struct h2_side *side, struct h2_stream_part *part, size_t length)
{
    length = SMALLER(length, part->window_owed);
    part->window_owed -= length;
    if (length && side->session &&
        nghttp2_session_consume_stream(side->session, part->id, length) != 0)
        side->relay->fatal_reason = "out of memory";
}

/* The caller frees the list. NULL if memory ran out. */
static nghttp2_nv *list_fields(struct http_message *fields, size_t *count)
{
    struct http_field field;
    *count = 0;
    for (size_t position = 0; http_next_field(fields, &position, &field);)
        ++*count;
    nghttp2_nv *list = fields->text.failed ? NULL : calloc(*count + 1, sizeof *list);
    for (size_t position = 0, i = 0; list && http_next_field(fields, &position, &field); i++)
        list[i] = (nghttp2_nv){(uint8_t *)http_writable(fields, field.name),
                               (uint8_t *)http_writable(fields, field.value), field.name.length,
                               field.value.length, NGHTTP2_NV_FLAG_NONE};
    return list;
}

static bool submit_trailers(nghttp2_session *session, int32_t id, struct http_message *fields)
{
    size_t count;
    nghttp2_nv *list = list_fields(fields, &count);
    bool submitted = list && nghttp2_submit_trailer(session, id, list, count) == 0;
    free(list);
    return submitted;
}

/* Only says how much there is; h2_stream_give_bytes then moves it. */
static ssize_t report_body_length(nghttp2_session *session, int32_t id, uint8_t *unused,
                                  size_t room, uint32_t *flags, nghttp2_data_source *source,
                                  void *receiver)
{
    (void)unused, (void)source;
    struct h2_side *side = receiver;
    struct h2_stream *stream = h2_stream_find(side, id);
    struct h2_stream_part *sender = stream ? &stream->of[!side->party] : NULL;
    if (!sender || sender->body.failed)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    size_t length = SMALLER(room, buffer_length(&sender->body));
    bool is_last = sender->has_ended && length == buffer_length(&sender->body);
    if (!length && !is_last)
        return NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_NO_COPY | (is_last ? NGHTTP2_DATA_FLAG_EOF : 0U);
    if (is_last && buffer_length(&sender->fields.text)) {
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        if (!submit_trailers(session, id, &sender->fields))
            return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    return (ssize_t)length;
}

static const nghttp2_data_provider body_provider = {.read_callback = report_body_length};

static void widen_if_busy(struct h2_side *side, struct h2_stream_part *sender)
{
    struct proxy *proxy = side->relay->conn->proxy;
    if (sender->is_wide || !sender->is_open || sender->has_ended ||
        sender->body_bytes < H2_NARROW_WINDOW / 2 || proxy->h2_wide_windows >= H2_MOST_WIDE_WINDOWS)
        return;
    sender->is_wide =
        nghttp2_session_set_local_window_size(side->session, 0, sender->id, H2_WIDE_WINDOW) == 0;
    proxy->h2_wide_windows += sender->is_wide;
}

void h2_stream_give_bytes(struct h2_side *side, int32_t id, size_t length, struct buffer *out)
{
    struct h2_stream *stream = h2_stream_find(side, id);
    struct h2_stream_part *sender = stream ? &stream->of[!side->party] : NULL;
    if (!sender || length > buffer_length(&sender->body)) {
        out->failed = true;
        return;
    }
    buffer_add(out, buffer_span(&sender->body).data, length);
    buffer_consume(&sender->body, length);
    return_window(other_side(side), sender, length);
    widen_if_busy(other_side(side), sender);
}

static void send_response(struct h2_relay *relay, struct h2_stream *stream, bool is_last)
{
    struct h2_side *client = &relay->sides[H2_CLIENT];
    struct h2_stream_part *origin = &stream->of[H2_ORIGIN];
    int32_t id = stream->of[H2_CLIENT].id;
    size_t count;
    nghttp2_nv *list = list_fields(&origin->fields, &count);
    if (!list || (origin->has_head ? nghttp2_submit_response(client->session, id, list, count,
                                                             is_last ? NULL : &body_provider)
                                   : nghttp2_submit_headers(client->session, 0, id, NULL, list,
                                                            count, NULL)) != 0)
        reset(client, stream, NGHTTP2_INTERNAL_ERROR);
    free(list);
    http_message_clear(&origin->fields);
}

static void write_page(const struct h2_stream *stream, const struct refusal *refusal,
                       struct h2_stream_part *answer)
{
    char status[8];
    text_format(status, sizeof status, "%u", refusal_codes(refusal)->http_status);
    http_add_field(&answer->fields, span_of(":status"), span_of(status));
    http_add_field(&answer->fields, span_of("content-type"), span_of("text/plain; charset=utf-8"));
    http_add_field(&answer->fields, span_of("x-content-type-options"), span_of("nosniff"));
    if (stream->wants_no_body)
        return;
    refusal_write_text(refusal, &answer->body);
    /* Without it, curl stops its upload and waits for the stream to close. */
    char length[24];
    text_format(length, sizeof length, "%zu", buffer_length(&answer->body));
    http_add_field(&answer->fields, span_of("content-length"), span_of(length));
}

/* A gRPC client shows no page, only a status and a message of its own kind. */
static void write_grpc_status(const struct refusal *refusal, struct h2_stream_part *answer)
{
    static const char permission_denied[] = "7";
    static const char unavailable[] = "14";
    AUTO_BUFFER struct buffer text = {0};
    AUTO_BUFFER struct buffer encoded = {0};
    refusal_write_text(refusal, &text);
    for (size_t i = 0; i + 1 < buffer_length(&text); i++) {
        uint8_t byte = (uint8_t)buffer_span(&text).data[i];
        buffer_format(&encoded, byte == '%' || byte > '~' ? "%%%02X" : "%c", byte);
    }
    bool is_denial = refusal_codes(refusal)->verdict == VERDICT_DENY;
    http_add_field(&answer->fields, span_of(":status"), span_of("200"));
    http_add_field(&answer->fields, span_of("content-type"), span_of("application/grpc"));
    http_add_field(&answer->fields, span_of("grpc-status"),
                   span_of(is_denial ? permission_denied : unavailable));
    http_add_field(&answer->fields, span_of("grpc-message"), buffer_span(&encoded));
}

static void refuse(struct h2_relay *relay, struct h2_stream *stream, const struct refusal *refusal)
{
    struct h2_stream_part *origin = &stream->of[H2_ORIGIN];
    http_message_clear(&origin->fields);
    origin->fields.too_large = false;
    if (stream->is_grpc)
        write_grpc_status(refusal, origin);
    else
        write_page(stream, refusal, origin);
    http_add_field(&origin->fields, span_of("x-proxy-error"), span_of(refusal_label(refusal)));
    origin->has_head = origin->has_ended = true;
    /* After a prompt reset, curl 7.88 shows a stream error in place of the explanation. */
    stream->droppable_bytes = MOST_DROPPED_UPLOAD_BYTES;
    send_response(relay, stream, !buffer_length(&origin->body));
}

static bool judge(struct connection *conn, struct h2_stream *stream, bool is_last,
                  struct refusal *refusal)
{
    struct http_message *head = &stream->of[H2_CLIENT].fields;
    char method[32];
    struct span value = {"", 0};
    http_find_field(head, ":method", &value);
    stream->wants_no_body = span_equals(value, "HEAD");
    stream->is_grpc = http_is_grpc(head);
    if (head->too_large || head->text.failed ||
        !text_format(method, sizeof method, "%.*s", (int)value.length, value.data)) {
        refusal_set(refusal, REFUSAL_HEAD_TOO_LARGE, &conn->target, "the head is too large");
        return false;
    }
    stream->request = (struct request){.method = method,
                                       .target = {"", 0},
                                       .head = head,
                                       .has_body = !is_last,
                                       .names_own_hosts = true};
    http_find_field(head, ":path", &stream->request.target);
    return filter_request(conn, &stream->request, refusal);
}

static void pass_request(struct h2_relay *relay, struct h2_stream *stream, bool is_last)
{
    struct h2_stream_part *client = &stream->of[H2_CLIENT];
    struct h2_stream_part *origin = &stream->of[H2_ORIGIN];
    nghttp2_session *onward = relay->sides[H2_ORIGIN].session;
    struct refusal refusal;
    client->has_head = true;
    if (!judge(relay->conn, stream, is_last, &refusal)) {
        gate_log_refusal(relay->conn, &refusal);
        refuse(relay, stream, &refusal);
    } else {
        size_t count;
        nghttp2_nv *list = list_fields(&client->fields, &count);
        if (list && onward)
            origin->id = nghttp2_submit_request(onward, NULL, list, count,
                                                is_last ? NULL : &body_provider, NULL);
        free(list);
        if (!(origin->is_open = origin->id > 0))
            reset(&relay->sides[H2_CLIENT], stream, NGHTTP2_REFUSED_STREAM);
    }
    http_message_clear(&client->fields);
}

static void pass_response(struct h2_relay *relay, struct h2_stream *stream, bool is_last)
{
    struct h2_stream_part *origin = &stream->of[H2_ORIGIN];
    struct span text = {"", 0};
    uint64_t status = 0;
    http_find_field(&origin->fields, ":status", &text);
    origin->has_head = span_to_number(text, 999, &status) && status >= HTTP_STATUS_OK;
    filter_response(relay->conn, &stream->request, &origin->fields, (unsigned)status);
    if (origin->has_head || ++stream->interim_responses <= MOST_INTERIM_RESPONSES)
        send_response(relay, stream, is_last);
    http_message_clear(&origin->fields);
}

void h2_stream_take_fields(struct h2_side *side, struct h2_stream *stream, bool is_last)
{
    struct h2_stream_part *part = &stream->of[side->party];
    if (side->party == H2_CLIENT && !part->has_head)
        pass_request(side->relay, stream, is_last);
    else if (part->fields.too_large)
        part->body.failed = true;
    else if (side->party == H2_ORIGIN && part->has_head)
        filter_response(side->relay->conn, &stream->request, &part->fields, 0);
    else if (side->party == H2_ORIGIN && stream->of[H2_CLIENT].is_open)
        pass_response(side->relay, stream, is_last);
    if (part->body.failed) {
        reset(side, stream, NGHTTP2_ENHANCE_YOUR_CALM);
        reset(other_side(side), stream, NGHTTP2_INTERNAL_ERROR);
    }
}

static void resume_receiver(struct h2_side *sender, const struct h2_stream *stream)
{
    const struct h2_stream_part *receiver = &stream->of[!sender->party];
    if (receiver->is_open)
        nghttp2_session_resume_data(other_side(sender)->session, receiver->id);
}

/* RFC 9113, section 8.1: after a complete response, a server may cancel the upload. */
static void cancel_upload(struct h2_relay *relay, const struct h2_stream *stream)
{
    const struct h2_stream_part *client = &stream->of[H2_CLIENT];
    if (client->end_was_sent && !client->has_ended && !stream->of[H2_ORIGIN].is_open &&
        !stream->droppable_bytes)
        reset(&relay->sides[H2_CLIENT], stream, NGHTTP2_NO_ERROR);
}

static void drop_bytes(struct h2_side *side, struct h2_stream *stream, int32_t id, size_t length)
{
    return_window(side, &(struct h2_stream_part){.id = id, .window_owed = length}, length);
    if (!stream || !stream->droppable_bytes)
        return;
    stream->droppable_bytes -= SMALLER(length, stream->droppable_bytes);
    cancel_upload(side->relay, stream);
}

void h2_stream_take_bytes(struct h2_side *side, int32_t id, struct span bytes)
{
    struct h2_stream *stream = h2_stream_find(side, id);
    if (!stream || !stream->of[!side->party].is_open) {
        drop_bytes(side, stream, id, bytes.length);
        return;
    }
    struct h2_stream_part *part = &stream->of[side->party];
    mask_pass(side->party == H2_ORIGIN ? &stream->request.mask : &(struct mask){0}, bytes,
              &part->body);
    part->window_owed += bytes.length;
    part->body_bytes += bytes.length;
    resume_receiver(side, stream);
}

void h2_stream_take_end(struct h2_side *side, struct h2_stream *stream)
{
    struct h2_stream_part *part = &stream->of[side->party];
    if (side->party == H2_ORIGIN)
        mask_finish(&stream->request.mask, &part->body);
    part->has_ended = true;
    resume_receiver(side, stream);
}

void h2_stream_note_end_sent(struct h2_side *side, struct h2_stream *stream)
{
    stream->of[side->party].end_was_sent = true;
    if (side->party == H2_CLIENT)
        cancel_upload(side->relay, stream);
}

void h2_stream_close(struct h2_side *side, struct h2_stream *stream, uint32_t code,
                     const struct refusal *lost)
{
    struct h2_stream_part *own = &stream->of[side->party];
    struct h2_stream_part *other = &stream->of[!side->party];
    if (!own->is_open)
        return;
    own->is_open = false;
    buffer_clear(&other->body);
    return_window(other_side(side), other, SIZE_MAX);
    if (!other->is_open) {
        h2_stream_free(side->relay, stream);
    } else if (side->party == H2_CLIENT) {
        if (!own->has_ended || !own->end_was_sent)
            reset(other_side(side), stream, NGHTTP2_CANCEL);
    } else if (own->has_ended) {
        cancel_upload(side->relay, stream);
    } else if (lost && !own->has_head) {
        refuse(side->relay, stream, lost);
    } else {
        reset(other_side(side), stream, code);
    }
}

void h2_stream_free(struct h2_relay *relay, struct h2_stream *stream)
{
    filter_finish(relay->conn, &stream->request, stream->of[H2_CLIENT].body_bytes,
                  stream->of[H2_ORIGIN].body_bytes);
    for (size_t i = 0; i < COUNT_OF(stream->of); i++) {
        http_message_clear(&stream->of[i].fields);
        buffer_clear(&stream->of[i].body);
        relay->sides[i].recent = NULL;
        relay->conn->proxy->h2_wide_windows -= stream->of[i].is_wide;
    }
    LIST_REMOVE(stream, link);
    relay->conn->proxy->h2_stream_count--;
    free(stream);
}
