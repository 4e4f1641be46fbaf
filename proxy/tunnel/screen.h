/*
 * Decides how much of what a client sends into a tunnel may go on. A shared front end serves many
 * sites at one address, so a host named inside the tunnel has to be allowed as well.
 */
#pragma once

#include "proxy/gate.h"
#include "proxy/tunnel/opening.h"

/* A zeroed screen has seen nothing. */
struct screen {
    struct opening opening;
    enum opening_kind kind;
    uint64_t unclear_length;
    struct buffer unclear; /* what was passed on while `kind` was unclear, if it is short */
    struct h2_watch *h2;
};

enum screening {
    SCREEN_PASS,
    SCREEN_NEED_MORE,
    SCREEN_HTTP1, /* the HTTP stage takes over */
    SCREEN_REFUSE,
};

/* Looks at the client's `in`. On SCREEN_PASS, `allowance` more bytes may be relayed. */
enum screening screen_step(struct screen *screen, struct connection *conn, uint64_t *allowance,
                           struct refusal *refusal);

/* Queues the refusal for the client, in the tunnel's protocol, where that has a way to say it. */
void screen_write_refusal(const struct screen *screen, const struct refusal *refusal,
                          struct buffer *out);

void screen_clear(struct screen *screen);
