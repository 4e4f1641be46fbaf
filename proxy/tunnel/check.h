/*
 * Checks what a client sends into a tunnel before it is relayed. A CDN serves many sites at one
 * address, so a host named inside the tunnel, by TLS or HTTP, has to be allowed as well.
 */
#pragma once

#include "proxy/gate/gate.h"
#include "proxy/tunnel/protocol.h"

/* Starts zeroed. */
struct tunnel_check {
    struct protocol_detector detector;
    enum tunnel_protocol kind;
    size_t held_length; /* scanned, but not passed on */
    uint64_t unclear_length;
    struct buffer unclear; /* what was passed on while `kind` was unclear, if it is short */
    struct h2_hosts *h2;
};

enum check_result {
    CHECK_PASS,
    CHECK_NEED_MORE,
    CHECK_HTTP1, /* for these three, another stage takes over */
    CHECK_HTTP2,
    CHECK_INSPECT,
    CHECK_REFUSE,
};

/* What goes with each result. */
struct check_details {
    uint64_t allowance; /* CHECK_PASS: how many more bytes may be relayed */
    struct host named;  /* CHECK_INSPECT: the TLS server name, or else the target's host */
    struct refusal refusal;
};

/* Looks at the client's `in`. */
enum check_result tunnel_check_step(struct tunnel_check *check, struct connection *conn,
                                    struct check_details *details);

/* Queues the refusal for the client, in the tunnel's protocol, where that has a way to say it. */
void tunnel_check_write_refusal(const struct tunnel_check *check, const struct refusal *refusal,
                                struct buffer *out);

void tunnel_check_clear(struct tunnel_check *check);
