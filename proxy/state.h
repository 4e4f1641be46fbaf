/* What all connections of one proxy share. Only for use inside proxy/. */
#pragma once

#include "ca/ca_trust.h"
#include "proxy/client_group.h"
#include "proxy/dial/interfaces.h"
#include "proxy/dial/parent_memory.h"
#include "proxy/dns/names.h"
#include "proxy/io/flow.h"
#include "proxy/settings.h"

#include <sys/queue.h>

struct proxy {
    uv_loop_t *loop;
    struct proxy_settings settings;
    char *token; /* what settings.token points to */
    struct resolver *resolver;
    struct pac *pac; /* NULL without a PAC file */
    struct interfaces interfaces;
    struct pipe_pool pipes;
    LIST_HEAD(, listener) listeners;
    LIST_HEAD(, connection) connections;
    LIST_HEAD(, question) questions;
    uint64_t last_question_id;
    uint8_t
        own_ports[65536 / 8]; /* a bit for each port where a door is, and no server of a client */
    int spare_fd;             /* closed when descriptors run out, so one client can be told why */

    struct ca_trust trust; /* read only if there will be TLS */
    size_t inspected_count, h2_stream_count, h2_wide_windows;
    struct parent_memories parent_memories;

    struct names names;
    struct dns_socket dns;

    bool draining, clients_gone;
    struct waker when_idle;
    struct timer reset_check, log_due;
};

/* For verifying a server. Reads the CAs if the launch saw no need to. NULL if memory ran out. */
SSL_CTX *proxy_trust_context(struct proxy *proxy);

/* Writes the records that wait in the log's queue: now, or at the end of this turn of the loop. */
void proxy_flush_log(struct proxy *proxy);
void proxy_flush_log_soon(struct proxy *proxy);
