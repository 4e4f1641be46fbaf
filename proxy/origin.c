#include "proxy/origin.h"

#include "proxy/gate/log.h"

struct stream *origin_take(struct connection *conn)
{
    struct stream *origin = conn->origin;
    if (origin)
        gate_log_close(conn);
    conn->origin = NULL;
    return origin;
}

void origin_close(struct connection *conn)
{
    struct stream *origin = origin_take(conn);
    stream_close(&origin);
}
