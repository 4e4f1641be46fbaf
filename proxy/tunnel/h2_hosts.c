#include "proxy/tunnel/h2_hosts.h"

#include "base/buffer.h"

#include <nghttp2/nghttp2.h>

enum {
    FRAME_HEADER_BYTES = 9,
    PRIORITY_BYTES = 5,
    /* The server's answers are not read, so allow the largest table it is likely to offer. */
    MOST_TABLE_BYTES = 64 * 1024,
};

struct h2_hosts {
    nghttp2_hd_inflater *inflater;
};

struct frame {
    uint32_t length, type, flags;
};

struct h2_hosts *h2_hosts_new(void)
{
    struct h2_hosts *reader = calloc(1, sizeof *reader);
    if (reader && nghttp2_hd_inflate_new(&reader->inflater) == 0 &&
        nghttp2_hd_inflate_change_table_size(reader->inflater, MOST_TABLE_BYTES) == 0)
        return reader;
    h2_hosts_free(reader);
    return NULL;
}

void h2_hosts_free(struct h2_hosts *reader)
{
    if (reader && reader->inflater)
        nghttp2_hd_inflate_del(reader->inflater);
    free(reader);
}

static struct frame read_frame_header(struct cursor *cursor)
{
    struct frame frame;
    frame.length = cursor_number(cursor, 3);
    frame.type = cursor_number(cursor, 1);
    frame.flags = cursor_number(cursor, 1);
    cursor_take(cursor, 4); /* stream */
    return frame;
}

/* Joins a HEADERS frame, whose header has been read, and its CONTINUATION frames. */
static enum parse_result read_block(struct cursor *cursor, struct frame frame, struct buffer *block)
{
    struct cursor payload = {.rest = cursor_take(cursor, frame.length)};
    if (cursor->ran_out)
        return PARSE_NEED_MORE;
    uint32_t padding = frame.flags & NGHTTP2_FLAG_PADDED ? cursor_number(&payload, 1) : 0;
    cursor_take(&payload, frame.flags & NGHTTP2_FLAG_PRIORITY ? PRIORITY_BYTES : 0);
    if (payload.ran_out || padding > payload.rest.length)
        return PARSE_INVALID;
    buffer_add(block, payload.rest.data, payload.rest.length - padding);

    while (!(frame.flags & NGHTTP2_FLAG_END_HEADERS)) {
        frame = read_frame_header(cursor);
        buffer_add_span(block, cursor_take(cursor, frame.length));
        if (cursor->ran_out)
            return PARSE_NEED_MORE;
        if (frame.type != NGHTTP2_CONTINUATION)
            return PARSE_INVALID;
    }
    return block->failed ? PARSE_INVALID : PARSE_DONE;
}

static bool visit_hosts(struct h2_hosts *reader, struct span block, h2_host_visitor *visit,
                        void *context)
{
    for (int flags = 0; !(flags & NGHTTP2_HD_INFLATE_FINAL);) {
        nghttp2_nv field;
        flags = 0;
        ssize_t used = nghttp2_hd_inflate_hd2(reader->inflater, &field, &flags,
                                              (const uint8_t *)block.data, block.length, 1);
        if (used < 0 || (!used && !flags))
            return false;
        block = span_from(block, (size_t)used);
        if (!(flags & NGHTTP2_HD_INFLATE_EMIT))
            continue;
        struct span name = {(const char *)field.name, field.namelen};
        if ((span_equals_nocase(name, ":authority") || span_equals_nocase(name, "host")) &&
            !visit(context, (struct span){(const char *)field.value, field.valuelen}))
            return false;
    }
    return nghttp2_hd_inflate_end_headers(reader->inflater) == 0;
}

enum parse_result h2_hosts_read_frame(struct h2_hosts *reader, struct span bytes,
                                      h2_host_visitor *visit, void *context, size_t *passable)
{
    struct cursor cursor = {.rest = bytes};
    struct frame frame = read_frame_header(&cursor);
    if (cursor.ran_out)
        return PARSE_NEED_MORE;
    if (frame.type == NGHTTP2_CONTINUATION || frame.type == NGHTTP2_PUSH_PROMISE)
        return PARSE_INVALID;
    *passable = FRAME_HEADER_BYTES + (size_t)frame.length;
    if (frame.type != NGHTTP2_HEADERS)
        return PARSE_DONE;

    AUTO_BUFFER struct buffer block = {0};
    enum parse_result result = read_block(&cursor, frame, &block);
    if (result != PARSE_DONE)
        return result;
    *passable = bytes.length - cursor.rest.length;
    return visit_hosts(reader, buffer_span(&block), visit, context) ? PARSE_DONE : PARSE_INVALID;
}

bool h2_starts_with_settings(struct span bytes)
{
    enum {
        SETTING_BYTES = 6,
        MOST_SETTINGS = 32,
    };
    struct cursor cursor = {.rest = bytes};
    struct frame frame = read_frame_header(&cursor);
    return !cursor.ran_out && frame.type == NGHTTP2_SETTINGS && !frame.flags &&
           frame.length % SETTING_BYTES == 0 && frame.length <= MOST_SETTINGS * SETTING_BYTES;
}
