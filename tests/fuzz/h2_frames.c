#include "h2_frames.h"

#include "fuzz.h"

#include "base/cursor.h"

#include <nghttp2/nghttp2.h>

void h2_frame_write(struct h2_frame frame, struct buffer *wire)
{
    add_u32(wire, frame.payload.length << 8 | frame.type);
    buffer_add_u8(wire, frame.flags);
    add_u32(wire, frame.stream);
    buffer_add_span(wire, frame.payload);
}

size_t h2_watch_in_pieces(struct span wire, size_t piece, h2_host_visitor *visit, void *context)
{
    struct h2_hosts *reader = h2_hosts_new();
    REQUIRE(reader);
    size_t passed = 0;
    enum parse_result result = PARSE_NEED_MORE;
    for (struct span arrived = {wire.data, 0};
         result == PARSE_DONE || (result == PARSE_NEED_MORE && arrived.length < wire.length);) {
        size_t passable;
        if (result == PARSE_NEED_MORE)
            arrived.length = SMALLER(arrived.length + piece, wire.length);
        result = h2_hosts_read_frame(reader, span_from(arrived, passed), visit, context, &passable);
        passed += result == PARSE_DONE ? passable : 0;
    }
    h2_hosts_free(reader);
    return SMALLER(passed, wire.length);
}

/* False at the end, where a closed connection may have cut a frame off. */
static bool next_frame(struct cursor *wire, struct h2_frame *frame)
{
    size_t length = cursor_number(wire, 3);
    frame->type = cursor_number(wire, 1);
    frame->flags = cursor_number(wire, 1);
    frame->stream = cursor_number(wire, 4);
    frame->payload = cursor_take(wire, length);
    return !wire->ran_out;
}

static void read_fields(nghttp2_hd_inflater *inflater, struct h2_frame frame, h2_field_check *check,
                        struct h2_stream_content *stream)
{
    bool is_last = frame.flags & NGHTTP2_FLAG_END_HEADERS;
    for (int found = NGHTTP2_HD_INFLATE_EMIT; found & NGHTTP2_HD_INFLATE_EMIT;) {
        nghttp2_nv field;
        found = 0;
        ssize_t used =
            nghttp2_hd_inflate_hd2(inflater, &field, &found, (const uint8_t *)frame.payload.data,
                                   frame.payload.length, is_last);
        REQUIRE(used >= 0);
        frame.payload = span_from(frame.payload, (size_t)used);
        if (found & NGHTTP2_HD_INFLATE_EMIT)
            check(stream, (struct span){(const char *)field.name, field.namelen},
                  (struct span){(const char *)field.value, field.valuelen});
    }
    if (is_last) {
        nghttp2_hd_inflate_end_headers(inflater);
        stream->blocks++;
    }
}

void h2_frames_read(struct span wire, h2_field_check *check,
                    struct h2_stream_content streams[H2_STREAMS_READ])
{
    nghttp2_hd_inflater *inflater;
    REQUIRE(nghttp2_hd_inflate_new(&inflater) == 0);
    struct cursor cursor = {.rest = wire};
    for (struct h2_frame frame; next_frame(&cursor, &frame);) {
        bool has_fields = frame.type == NGHTTP2_HEADERS || frame.type == NGHTTP2_CONTINUATION;
        REQUIRE(frame.type != NGHTTP2_PUSH_PROMISE);
        if (!has_fields && frame.type != NGHTTP2_DATA)
            continue;
        REQUIRE(frame.stream < H2_STREAMS_READ &&
                !(frame.flags & (NGHTTP2_FLAG_PADDED | NGHTTP2_FLAG_PRIORITY)));
        if (has_fields)
            read_fields(inflater, frame, check, &streams[frame.stream]);
        else
            buffer_add_span(&streams[frame.stream].body, frame.payload);
    }
    nghttp2_hd_inflate_del(inflater);
}

void h2_streams_clear(struct h2_stream_content streams[H2_STREAMS_READ])
{
    for (size_t i = 0; i < H2_STREAMS_READ; i++) {
        buffer_clear(&streams[i].body);
        streams[i] = (struct h2_stream_content){0};
    }
}
