/* A running jail takes no further command here, so all that needs one is refused. */
#include "jail/caller_streams.h"
#include "jail/inner.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): the header decides */
struct caller_streams *caller_streams_prepare(int fds[CALL_STREAMS], bool is_closed[CALL_STREAMS],
                                              struct error *err)
{
    (void)fds, (void)is_closed;
    error_set(err, "exec is not available on macOS");
    return NULL;
}

bool caller_streams_start(struct caller_streams *streams, struct error *err)
{
    (void)streams;
    return fail(err, "exec is not available on macOS");
}

bool caller_streams_finish(struct caller_streams *streams)
{
    return !streams;
}

struct inner_jail *inner_jail_start(struct jail *jail, const struct inner_start *start,
                                    struct error *err)
{
    (void)jail, (void)start;
    error_set(err, "narrowing a command is not available on macOS");
    return NULL;
}

int inner_jail_free(struct inner_jail *inner)
{
    (void)inner;
    return -1;
}

int jail_take_delegation_socket(struct jail *jail)
{
    (void)jail;
    return -1;
}

unsigned jail_own_call(void)
{
    return 0;
}
