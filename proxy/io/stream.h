/*
 * A non-blocking socket with a queue of bytes read but not yet used, and one of bytes not yet
 * written. Both travel with the stream from stage to stage, so early bytes are never lost.
 *
 * Code just tries what it wants to do. Whatever had to wait is remembered, and stream_watch then
 * asks to be woken for exactly that: back-pressure is simply not trying to read. A stream reads
 * once per wake-up, so no connection can starve the others.
 */
#pragma once

#include "base/buffer.h"
#include "proxy/io/poller.h"
#include "proxy/io/timer.h"

enum io {
    IO_DONE,
    IO_WAIT,
    IO_END, /* the peer has no more to send */
    IO_READ_ERROR,
    IO_WRITE_ERROR,
};

struct stream;

/* What a stream does in place of plain reads and writes, once tls/layer.h has started TLS on it. */
struct tls_calls {
    enum io (*fill)(struct stream *stream);
    enum io (*flush)(struct stream *stream);
    enum io (*shut)(struct stream *stream);
    void (*release)(struct stream *stream);
};

struct stream {
    struct polled polled; /* first, so that its events lead to the stream */
    struct tls *tls;      /* NULL for a plain stream */
    const struct tls_calls *tls_calls;
    struct waker waker;
    struct buffer in, out;
    uint64_t received, sent;
    int fd;
    int read_error, write_error;
    int8_t ready, wanted; /* sets of UV_READABLE and UV_WRITABLE */
    bool ended, shut;
};

/* Takes over `fd`, which must not block, also on failure. */
MUST_USE struct stream *stream_open(uv_loop_t *loop, int fd, struct waker waker);

/* The same for a socket whose connect is under way. It has ended once the stream may write. */
MUST_USE struct stream *stream_open_connecting(uv_loop_t *loop, int fd, struct waker waker);

/* Closes *stream unless it is NULL, and sets it to NULL. */
void stream_close(struct stream **stream);

/* Makes the coming close a reset, so that the peer does not take it for a clean end. */
void stream_reset_on_close(struct stream *stream);

/* Reads more into `in`. */
enum io stream_fill(struct stream *stream);

/* Reads and throws away. Never IO_DONE. */
enum io stream_discard(struct stream *stream);

/* IO_DONE once `out` is empty. */
enum io stream_flush(struct stream *stream);

/* Flushes, then tells the peer that nothing more will come. */
enum io stream_shut(struct stream *stream);

/* Whether bytes are waiting, in `in` or in the kernel. */
bool stream_has_input(const struct stream *stream);

/* Call when the owner has done all it can. */
void stream_watch(struct stream *stream);

/* For system calls on the `fd` itself: ask first, and report the result after. */
enum io stream_may_read(struct stream *stream);
enum io stream_may_write(struct stream *stream);
enum io stream_note_read(struct stream *stream, ssize_t result);
enum io stream_note_write(struct stream *stream, ssize_t result);
enum io stream_send(struct stream *stream, struct buffer *queue);
