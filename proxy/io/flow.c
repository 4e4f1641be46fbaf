#include "proxy/io/flow.h"

#include "proxy/io/platform.h"

#include <errno.h>
#include <unistd.h>

/* Together a quarter of the kernel's default pipe quota, which the user's programs share. */
enum {
    PIPE_CAPACITY = 512 * 1024,
    MOST_PIPES_LENT = 32,
};

enum {
    SHORT_QUEUE_BYTES = 16 * 1024
};

static void pipe_close(struct pipe pipe)
{
    close(pipe.ends[0]);
    close(pipe.ends[1]);
}

static bool pipe_borrow(struct pipe_pool *pool, struct pipe *pipe)
{
    if (pool->idle_count)
        *pipe = pool->idle[--pool->idle_count];
    else if (pool->lent_count >= MOST_PIPES_LENT || !platform_relay_pipe(pipe->ends, PIPE_CAPACITY))
        return false;
    pool->lent_count++;
    return true;
}

static void pipe_return(struct pipe_pool *pool, struct pipe pipe, bool empty)
{
    pool->lent_count--;
    if (empty && pool->idle_count < COUNT_OF(pool->idle))
        pool->idle[pool->idle_count++] = pipe;
    else
        pipe_close(pipe);
}

void pipe_pool_clear(struct pipe_pool *pool)
{
    while (pool->idle_count)
        pipe_close(pool->idle[--pool->idle_count]);
}

static void use_allowance(struct flow *flow, size_t length)
{
    flow->taken += length;
    if (flow->allowance != FLOW_UNLIMITED)
        flow->allowance -= length;
}

static enum io empty_pipe(struct flow *flow, struct pipe_pool *pool, struct stream *to)
{
    enum io result = IO_DONE;
    while (flow->in_pipe && result == IO_DONE && (result = stream_may_write(to)) == IO_DONE) {
        ssize_t length = platform_splice(flow->pipe.ends[0], to->fd, flow->in_pipe);
        result = stream_note_write(to, length);
        if (result == IO_DONE && !(flow->in_pipe -= (size_t)length))
            pipe_return(pool, flow->pipe, true);
    }
    return result;
}

static void move_buffered(struct flow *flow, struct buffer *in, struct buffer *out)
{
    struct span bytes = {buffer_span(in).data, (size_t)SMALLER(buffer_length(in), flow->allowance)};
    use_allowance(flow, bytes.length);
    if (flow->mask) {
        mask_pass(flow->mask, bytes, out);
    } else if (bytes.length == buffer_length(in) && !out->memory && !out->failed) {
        *out = *in;
        *in = (struct buffer){0};
    } else {
        buffer_add_span(out, bytes);
    }
    buffer_consume(in, bytes.length);
}

static enum io take_more(struct flow *flow, struct pipe_pool *pool, struct stream *from,
                         struct stream *to)
{
    if (buffer_length(&from->in)) {
        move_buffered(flow, &from->in, &to->out);
        return IO_DONE;
    }
    if (from->tls || to->tls || flow->mask)
        return stream_fill(from);
    enum io result = stream_may_read(from);
    if (result != IO_DONE)
        return result;
    if (!pipe_borrow(pool, &flow->pipe))
        return stream_fill(from);

    size_t most = (size_t)SMALLER(flow->allowance, (uint64_t)PIPE_CAPACITY);
    ssize_t length = platform_splice(from->fd, flow->pipe.ends[1], most);
    if (length > 0) {
        use_allowance(flow, flow->in_pipe = (size_t)length);
        return stream_note_read(from, length);
    }
    int error = errno;
    pipe_return(pool, flow->pipe, true);
    errno = error;
    /* splice stops at TCP urgent data as if nothing followed; only recv steps over it. */
    return length == 0 || error == EAGAIN ? stream_fill(from) : stream_note_read(from, length);
}

bool flow_can_join(const struct stream *from, const struct stream *to)
{
    size_t queued = buffer_length(&to->out);
    return buffer_length(&from->in) && queued && queued < SHORT_QUEUE_BYTES;
}

enum io flow_copy(struct flow *flow, struct pipe_pool *pool, struct stream *from, struct stream *to)
{
    if (flow->allowance && !flow->in_pipe && flow_can_join(from, to))
        move_buffered(flow, &from->in, &to->out);
    for (;;) {
        enum io result = stream_flush(to);
        if (result == IO_DONE)
            result = empty_pipe(flow, pool, to);
        if (result != IO_DONE)
            return result;
        if (flow->allowance && (result = take_more(flow, pool, from, to)) == IO_DONE)
            continue;
        bool is_whole = result == IO_DONE || result == IO_END;
        if (!is_whole || !flow->mask || !buffer_length(&flow->mask->held))
            return result;
        mask_finish(flow->mask, &to->out);
    }
}

void flow_release(struct flow *flow, struct pipe_pool *pool, struct stream *to)
{
    if (flow->in_pipe) {
        char *room = to ? buffer_reserve(&to->out, flow->in_pipe) : NULL;
        bool saved =
            room && read(flow->pipe.ends[0], room, flow->in_pipe) == (ssize_t)flow->in_pipe;
        if (saved)
            buffer_commit(&to->out, flow->in_pipe);
        else if (to)
            to->out.failed = true;
        pipe_return(pool, flow->pipe, saved);
    }
    *flow = (struct flow){0};
}
