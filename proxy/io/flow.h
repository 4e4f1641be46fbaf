/*
 * Moves bytes one way between two streams, inside the kernel where it can. A flow borrows a pipe
 * only while bytes are in it; when no pipe can be had, it copies.
 */
#pragma once

#include "proxy/inspect/mask.h"
#include "proxy/io/stream.h"

#define FLOW_UNLIMITED UINT64_MAX

struct pipe {
    int ends[2];
};

/* A zeroed pool is empty. */
struct pipe_pool {
    struct pipe idle[2];
    size_t idle_count, lent_count;
};

/* A zeroed flow holds nothing and may move nothing. */
struct flow {
    uint64_t allowance; /* how many more bytes may be taken from the source */
    uint64_t taken;
    struct mask *mask; /* what the bytes pass through, or NULL */
    struct pipe pipe;
    size_t in_pipe;
};

/*
 * IO_DONE when the allowance is used up, IO_END or IO_READ_ERROR when the source is; in each
 * case, all that was taken has been written.
 */
enum io flow_copy(struct flow *flow, struct pipe_pool *pool, struct stream *from,
                  struct stream *to);

/* Whether what has been read should leave with a head that is queued, in one packet. */
bool flow_can_join(const struct stream *from, const struct stream *to);

/* Gives the pipe back. What was in it is queued on `to`, unless that is NULL. */
void flow_release(struct flow *flow, struct pipe_pool *pool, struct stream *to);

void pipe_pool_clear(struct pipe_pool *pool);
