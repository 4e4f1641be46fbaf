/* What all connections of one proxy share. Only for use inside proxy/. */
#pragma once

#include "proxy/dial/interfaces.h"
#include "proxy/io/flow.h"
#include "proxy/proxy.h"

#include <sys/queue.h>

struct proxy {
    uv_loop_t *loop;
    struct proxy_settings settings;
    struct resolver *resolver;
    struct interfaces interfaces;
    struct pipe_pool pipes;
    LIST_HEAD(, listener) listeners;
    LIST_HEAD(, connection) connections;
    int spare_fd; /* given up to tell a client that descriptors have run out */
    bool clients_gone;
    struct waker when_idle;
};
