#include "proxy/io/stream.h"

#include "base/fd.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024
};

static void on_ready(struct polled *polled, int events)
{
    struct stream *stream = (struct stream *)polled;
    stream->ready = (int8_t)(stream->ready | events);
    stream->waker.wake(stream->waker.owner);
}

static struct stream *open_for(uv_loop_t *loop, int taken, struct waker waker, int first_event)
{
    AUTO_CLOSE int fd = taken;
    struct stream *stream = malloc(sizeof *stream);
    if (stream)
        *stream = (struct stream){{.fd = fd, .on_ready = on_ready}, .waker = waker};
    if (!stream || !poller_open(&stream->polled, loop, first_event)) {
        free(stream);
        errno = ENOMEM;
        return NULL;
    }
    stream->fd = fd_take(&fd);
    return stream;
}

struct stream *stream_open(uv_loop_t *loop, int fd, struct waker waker)
{
    struct stream *stream = open_for(loop, fd, waker, UV_READABLE);
    if (stream)
        stream->ready = UV_READABLE | UV_WRITABLE;
    return stream;
}

struct stream *stream_open_connecting(uv_loop_t *loop, int fd, struct waker waker)
{
    return open_for(loop, fd, waker, UV_WRITABLE);
}

void stream_close(struct stream **stream)
{
    struct stream *closing = *stream;
    if (!closing)
        return;
    *stream = NULL;
    if (closing->tls)
        closing->tls_calls->release(closing);
    buffer_clear(&closing->in);
    buffer_clear(&closing->out);
    poller_close(&closing->polled);
    close(closing->fd);
    free(closing);
}

void stream_reset_on_close(struct stream *stream)
{
    struct linger at_once = {.l_onoff = 1};
    setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

static enum io await(struct stream *stream, int event)
{
    stream->ready = (int8_t)(stream->ready & ~event);
    stream->wanted = (int8_t)(stream->wanted | event);
    return IO_WAIT;
}

enum io stream_may_read(struct stream *stream)
{
    if (stream->read_error)
        return IO_READ_ERROR;
    if (stream->ended)
        return IO_END;
    return stream->ready & UV_READABLE ? IO_DONE : await(stream, UV_READABLE);
}

enum io stream_may_write(struct stream *stream)
{
    if (stream->write_error)
        return IO_WRITE_ERROR;
    return stream->ready & UV_WRITABLE ? IO_DONE : await(stream, UV_WRITABLE);
}

enum io stream_note_read(struct stream *stream, ssize_t result)
{
    stream->ready &= ~UV_READABLE;
    if (result > 0) {
        stream->received += (uint64_t)result;
        return IO_DONE;
    }
    if (result == 0)
        stream->ended = true;
    else if (errno != EAGAIN && errno != EINTR)
        stream->read_error = errno;
    return stream_may_read(stream);
}

/*
 * When memory runs out the socket stays open, so reading must fail too. Otherwise the reader would
 * wait for the response to a request that was never sent.
 */
static enum io fail_write(struct stream *stream, int code)
{
    stream->write_error = code;
    if (code == ENOMEM || code == ENOBUFS)
        stream->read_error = code;
    return IO_WRITE_ERROR;
}

enum io stream_note_write(struct stream *stream, ssize_t result)
{
    if (result >= 0) {
        stream->sent += (uint64_t)result;
        return IO_DONE;
    }
    if (errno == EAGAIN || errno == EINTR)
        return await(stream, UV_WRITABLE);
    return fail_write(stream, errno);
}

enum io stream_fill(struct stream *stream)
{
    if (stream->tls)
        return stream->tls_calls->fill(stream);
    enum io result = stream_may_read(stream);
    if (result != IO_DONE)
        return result;
    /* Read onto the stack first, so that an idle stream holds no buffer memory. */
    char bytes[READ_SIZE];
    ssize_t length = recv(stream->fd, bytes, sizeof bytes, 0);
    if (length > 0)
        buffer_add(&stream->in, bytes, (size_t)length);
    if (stream->in.failed) {
        errno = ENOMEM;
        length = -1;
    }
    return stream_note_read(stream, length);
}

enum io stream_discard(struct stream *stream)
{
    enum io result;
    do
        buffer_clear(&stream->in);
    while ((result = stream_fill(stream)) == IO_DONE);
    return result;
}

enum io stream_send(struct stream *stream, struct buffer *queue)
{
    if (queue->failed || stream->out.failed)
        fail_write(stream, ENOMEM);
    enum io result = stream->write_error ? IO_WRITE_ERROR : IO_DONE;
    while (result == IO_DONE && buffer_length(queue) &&
           (result = stream_may_write(stream)) == IO_DONE) {
        struct span bytes = buffer_span(queue);
        ssize_t length = send(stream->fd, bytes.data, bytes.length, MSG_NOSIGNAL);
        if ((result = stream_note_write(stream, length)) == IO_DONE)
            buffer_consume(queue, (size_t)length);
    }
    return result;
}

enum io stream_flush(struct stream *stream)
{
    return stream->tls ? stream->tls_calls->flush(stream) : stream_send(stream, &stream->out);
}

enum io stream_shut(struct stream *stream)
{
    enum io result = stream_flush(stream);
    if (result == IO_DONE && stream->tls)
        result = stream->tls_calls->shut(stream);
    if (result == IO_DONE && !stream->shut) {
        stream->shut = true;
        shutdown(stream->fd, SHUT_WR);
    }
    return result;
}

bool stream_has_input(const struct stream *stream)
{
    char byte;
    return buffer_length(&stream->in) || recv(stream->fd, &byte, 1, MSG_PEEK) > 0;
}

void stream_watch(struct stream *stream)
{
    if (!stream)
        return;
    poller_await(&stream->polled, stream->wanted);
    stream->wanted = 0;
}
