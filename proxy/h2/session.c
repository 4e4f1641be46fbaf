#include "proxy/h2/session.h"

#include "proxy/h2/streams.h"

enum {
    MOST_CONTINUATIONS = 16,
    /* The client may reset a burst of streams, and then one in each interval (CVE-2023-44487). */
    RESET_BURST = 500,
    RESET_INTERVAL_MS = 20,
    FRAME_HEADER_BYTES = 9,
};

static int fail_session(struct h2_side *side, const char *fatal_reason)
{
    side->relay->fatal_reason = fatal_reason;
    return NGHTTP2_ERR_CALLBACK_FAILURE;
}

static int on_begin_frame(nghttp2_session *session, const nghttp2_frame_hd *header, void *owner)
{
    (void)session;
    struct h2_side *side = owner;
    side->continuations = header->type == NGHTTP2_CONTINUATION ? side->continuations + 1 : 0;
    return side->continuations > MOST_CONTINUATIONS ? fail_session(side, "an endless header block")
                                                    : 0;
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    struct h2_side *side = owner;
    if (side->party == H2_ORIGIN || frame->headers.cat != NGHTTP2_HCAT_REQUEST ||
        h2_stream_open(side->relay, frame->hd.stream_id))
        return 0;
    nghttp2_submit_rst_stream(session, 0, frame->hd.stream_id, NGHTTP2_REFUSED_STREAM);
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *owner)
{
    (void)session, (void)flags;
    struct h2_side *side = owner;
    struct h2_stream *stream = h2_stream_find(side, frame->hd.stream_id);
    if (stream)
        http_add_field(&stream->of[side->party].fields,
                       (struct span){(const char *)name, name_length},
                       (struct span){(const char *)value, value_length});
    return 0;
}

/* A response goes on without such a field. For a request, nghttp2 resets the stream. */
static int skip_invalid_header(nghttp2_session *session, const nghttp2_frame *frame,
                               const uint8_t *name, size_t name_length, const uint8_t *value,
                               size_t value_length, uint8_t flags, void *owner)
{
    (void)session, (void)frame, (void)name, (void)name_length, (void)value, (void)value_length;
    (void)flags, (void)owner;
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t length, void *owner)
{
    (void)flags;
    h2_stream_take_bytes(owner, id, (struct span){(const char *)bytes, length});
    /* Reopen the connection's window at once, or an unread stream would stall the others. */
    return nghttp2_session_consume_connection(session, length)
               ? fail_session(owner, "out of memory")
               : 0;
}

static int count_reset(struct h2_side *side)
{
    struct h2_relay *relay = side->relay;
    uint64_t now = uv_now(relay->conn->proxy->loop);
    if (side->party == H2_CLIENT)
        relay->resets_expire_at = LARGER(relay->resets_expire_at, now) + RESET_INTERVAL_MS;
    return relay->resets_expire_at > now + (uint64_t)RESET_BURST * RESET_INTERVAL_MS
               ? fail_session(side, "too many resets")
               : 0;
}

static bool ends_stream(const nghttp2_frame *frame)
{
    return (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
           frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    (void)session;
    struct h2_side *side = owner;
    struct h2_stream *stream = h2_stream_find(side, frame->hd.stream_id);
    if (stream && frame->hd.type == NGHTTP2_HEADERS)
        h2_stream_take_fields(side, stream, ends_stream(frame));
    if (stream && ends_stream(frame))
        h2_stream_take_end(side, stream);
    if (frame->hd.type == NGHTTP2_GOAWAY && side->party == H2_ORIGIN)
        h2_session_send_goaway(side->relay);
    return frame->hd.type == NGHTTP2_RST_STREAM ? count_reset(side) : 0;
}

/* An invalid frame makes the proxy reset the stream, which loads the origin as a reset does. */
static int on_invalid_frame(nghttp2_session *session, const nghttp2_frame *frame, int error,
                            void *owner)
{
    (void)session, (void)frame, (void)error;
    return count_reset(owner);
}

static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    (void)session;
    struct h2_stream *stream =
        ends_stream(frame) ? h2_stream_find(owner, frame->hd.stream_id) : NULL;
    if (stream)
        h2_stream_note_end_sent(owner, stream);
    return 0;
}

static int on_stream_close(nghttp2_session *session, int32_t id, uint32_t code, void *owner)
{
    (void)session;
    struct h2_stream *stream = h2_stream_find(owner, id);
    if (stream)
        h2_stream_close(owner, stream, code, NULL);
    return 0;
}

static ssize_t on_send(nghttp2_session *session, const uint8_t *bytes, size_t length, int flags,
                       void *owner)
{
    (void)session, (void)flags;
    struct buffer *out = &h2_socket(owner)->out;
    if (buffer_length(out) >= H2_MOST_QUEUED_BYTES || out->failed)
        return NGHTTP2_ERR_WOULDBLOCK;
    buffer_add(out, bytes, length);
    return (ssize_t)length;
}

static int on_send_data(nghttp2_session *session, nghttp2_frame *frame, const uint8_t *header,
                        size_t length, nghttp2_data_source *source, void *owner)
{
    (void)source;
    if (on_send(session, header, FRAME_HEADER_BYTES, 0, owner) < 0)
        return NGHTTP2_ERR_WOULDBLOCK;
    h2_stream_give_bytes(owner, frame->hd.stream_id, length, &h2_socket(owner)->out);
    return 0;
}

static void set_callbacks(nghttp2_session_callbacks *callbacks)
{
    nghttp2_session_callbacks_set_on_begin_frame_callback(callbacks, on_begin_frame);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, on_invalid_frame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    nghttp2_session_callbacks_set_send_callback(callbacks, on_send);
    nghttp2_session_callbacks_set_send_data_callback(callbacks, on_send_data);
}

static bool make_session(struct h2_side *side)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    nghttp2_session *session = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0) {
        set_callbacks(callbacks);
        if (side->party == H2_ORIGIN)
            nghttp2_session_callbacks_set_on_invalid_header_callback(callbacks,
                                                                     skip_invalid_header);
#if NGHTTP2_VERSION_NUM >= 0x013200 /* values are trimmed before they are judged and passed on */
        nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(options, 1);
#endif
        nghttp2_option_set_no_auto_window_update(options, 1);
        nghttp2_option_set_no_closed_streams(options, 1);
        nghttp2_option_set_max_send_header_block_length(options, (size_t)8 * HTTP_MOST_HEAD_BYTES);
        if ((side->party == H2_CLIENT ? nghttp2_session_server_new2 : nghttp2_session_client_new2)(
                &session, callbacks, side, options) == 0)
            side->session = session;
    }
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    return side->session;
}

bool h2_session_start(struct h2_relay *relay, enum h2_party party)
{
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, H2_MOST_STREAMS},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, H2_NARROW_WINDOW},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE,
         party == H2_CLIENT ? HTTP_MOST_HEAD_BYTES : HTTP_MOST_RESPONSE_BYTES},
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
    };
    struct h2_side *side = &relay->sides[party];
    return make_session(side) &&
           nghttp2_submit_settings(side->session, 0, settings,
                                   COUNT_OF(settings) - (party == H2_CLIENT)) == 0 &&
           nghttp2_session_set_local_window_size(side->session, 0, 0, H2_CONNECTION_WINDOW) == 0;
}

void h2_session_send_goaway(struct h2_relay *relay)
{
    nghttp2_session *session = relay->sides[H2_CLIENT].session;
    if (!relay->is_closing &&
        nghttp2_submit_goaway(session, 0, nghttp2_session_get_last_proc_stream_id(session),
                              NGHTTP2_NO_ERROR, NULL, 0) != 0)
        relay->fatal_reason = "out of memory";
    relay->is_closing = true;
}
