/* HTTP/2 frames for the proxy, and from it. What it has written must be well formed. */
#pragma once

#include "base/buffer.h"
#include "proxy/tunnel/h2_hosts.h"

enum {
    H2_FRAME_HEAD_BYTES = 9,
    H2_STREAMS_READ = 256, /* a higher id is a failure */
};

struct h2_frame {
    unsigned type, flags, stream;
    struct span payload;
};

void h2_frame_write(struct h2_frame frame, struct buffer *wire);

/* As proxy/tunnel/check.c does. Returns how many bytes may pass. */
size_t h2_watch_in_pieces(struct span wire, size_t piece, h2_host_visitor *visit, void *context);

struct h2_stream_content {
    struct buffer body;
    unsigned blocks; /* of fields, that have ended */
    bool is_exempt;  /* the caller's own */
};

/* A NUL follows the name and the value. */
typedef void h2_field_check(struct h2_stream_content *stream, struct span name, struct span value);

void h2_frames_read(struct span wire, h2_field_check *check,
                    struct h2_stream_content streams[H2_STREAMS_READ]);

void h2_streams_clear(struct h2_stream_content streams[H2_STREAMS_READ]);
