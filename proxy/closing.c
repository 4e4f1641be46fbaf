#include "proxy/closing.h"

#include "proxy/io/platform.h"
#include "proxy/origin.h"
#include "proxy/tls/layer.h"

/* No event reports that the send queue is empty, so it is polled, ever more slowly. */
enum {
    FIRST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 1024,
};

struct closing {
    uint64_t pause_ms;
};

static bool resets(const struct connection *conn)
{
    return conn->stage == &stage_reset_client || conn->stage == &stage_reset_origin;
}

static bool may_close(const struct connection *conn, const struct closing *state)
{
    bool clean = !resets(conn);
    if (clean && conn->client->ended)
        return true;
    /* A peer that is still sending gets a second to read the answer before a reset hits it. */
    bool waits = clean && !conn->proxy->clients_gone && state->pause_ms < LONGEST_PAUSE_MS;
    return !waits && !platform_unsent(conn->client->fd);
}

static enum step closing_step(struct connection *conn)
{
    struct closing *state = conn->state;
    struct stream *peer = conn->client;
    enum io written = resets(conn) ? stream_flush(peer) : stream_shut(peer);
    if (written == IO_WRITE_ERROR || stream_discard(peer) == IO_READ_ERROR)
        return STEP_CLOSE;
    if (written == IO_WAIT)
        return STEP_WAIT;
    if (may_close(conn, state)) {
        if (resets(conn))
            stream_reset_on_close(peer);
        return STEP_CLOSE;
    }
    if (conn->deadline.expired || !state->pause_ms) {
        state->pause_ms = SMALLER(LARGER(2 * state->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
        connection_set_deadline(conn, state->pause_ms);
    }
    return conn->deadline.expired ? STEP_CLOSE : STEP_WAIT;
}

static bool keep_client(struct connection *conn)
{
    tls_pass_on_end(conn->origin, conn->client);
    if (!resets(conn) && conn->origin && conn->origin->tls)
        stream_shut(conn->origin);
    origin_close(conn);
    return true;
}

/* From here on, `client` is whichever stream is left. */
static bool keep_origin(struct connection *conn)
{
    stream_close(&conn->client);
    conn->client = origin_take(conn);
    return conn->client;
}

const struct stage stage_close_client = {keep_client, closing_step,
                                         .state_size = sizeof(struct closing)};
const struct stage stage_reset_client = {keep_client, closing_step,
                                         .state_size = sizeof(struct closing)};
const struct stage stage_close_origin = {keep_origin, closing_step,
                                         .state_size = sizeof(struct closing)};
const struct stage stage_reset_origin = {keep_origin, closing_step,
                                         .state_size = sizeof(struct closing)};
