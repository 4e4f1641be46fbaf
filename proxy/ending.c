#include "proxy/ending.h"

#include "proxy/io/platform.h"
#include "proxy/io/tls.h"

/* No event reports that the send queue is empty, so it is polled, ever more slowly. */
enum {
    FIRST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 1024,
};

struct ending_state {
    enum ending how;
    uint64_t pause_ms;
};

static bool may_close(const struct connection *conn, const struct ending_state *state)
{
    bool clean = state->how == ENDING_CLEAN;
    if (clean && conn->client->ended)
        return true;
    /* A peer that is still sending gets a second to read the answer before a reset hits it. */
    bool patient = clean && !conn->proxy->clients_gone && state->pause_ms < LONGEST_PAUSE_MS;
    return !patient && !platform_unsent(conn->client->fd);
}

static enum step ending_step(struct connection *conn)
{
    struct ending_state *state = conn->state;
    struct stream *peer = conn->client;
    enum io written = state->how == ENDING_CLEAN ? stream_shut(peer) : stream_flush(peer);
    if (written == IO_WRITE_ERROR || stream_discard(peer) == IO_READ_ERROR)
        return STEP_CLOSE;
    if (written == IO_WAIT)
        return STEP_WAIT;
    if (may_close(conn, state)) {
        if (state->how == ENDING_RESET)
            stream_reset_on_close(peer);
        return STEP_CLOSE;
    }
    if (conn->deadline.expired || !state->pause_ms) {
        state->pause_ms = SMALLER(LARGER(2 * state->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
        connection_set_deadline(conn, state->pause_ms);
    }
    return conn->deadline.expired ? STEP_CLOSE : STEP_WAIT;
}

static enum step enter_ending(struct connection *conn, enum ending how)
{
    static const struct stage stage = {ending_step, NULL, sizeof(struct ending_state)};
    enum step step = connection_enter(conn, &stage);
    if (step != STEP_CLOSE)
        ((struct ending_state *)conn->state)->how = how;
    return step;
}

enum step ending_for_client(struct connection *conn, enum ending how)
{
    enum step step = enter_ending(conn, how);
    tls_pass_on_end(conn->origin, conn->client);
    if (how == ENDING_CLEAN && conn->origin && conn->origin->tls)
        stream_shut(conn->origin);
    connection_drop_origin(conn);
    return step;
}

enum step ending_for_origin(struct connection *conn, enum ending how)
{
    enum step step = enter_ending(conn, how);
    stream_close(&conn->client);
    conn->client = connection_take_origin(conn);
    return conn->client ? step : STEP_CLOSE;
}
