/*
 * Decides how much of what a client sends into a tunnel may go on. A shared front end serves many
 * sites at one address, so a host named inside the tunnel has to be allowed as well.
 */
#pragma once

#include "proxy/gate/gate.h"
#include "proxy/tunnel/opening.h"

/* A zeroed screen has seen nothing. */
struct screen {
    struct opening opening;
    enum opening_kind kind;
    size_t held_length; /* scanned, but not passed on */
    uint64_t unclear_length;
    struct buffer unclear; /* what was passed on while `kind` was unclear, if it is short */
    struct h2_watch *h2;
};

enum screening {
    SCREEN_PASS,
    SCREEN_NEED_MORE,
    SCREEN_HTTP1, /* for these three, another stage takes over */
    SCREEN_HTTP2,
    SCREEN_INSPECT,
    SCREEN_REFUSE,
};

/* What goes with each result. */
struct finding {
    uint64_t allowance; /* SCREEN_PASS: how many more bytes may be relayed */
    struct host named;  /* SCREEN_INSPECT: the TLS server name, or else the target's host */
    struct refusal refusal;
};

/* Looks at the client's `in`. */
enum screening screen_step(struct screen *screen, struct connection *conn, struct finding *finding);

/* Queues the refusal for the client, in the tunnel's protocol, where that has a way to say it. */
void screen_write_refusal(const struct screen *screen, const struct refusal *refusal,
                          struct buffer *out);

void screen_clear(struct screen *screen);
