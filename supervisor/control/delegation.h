/*
 * Serves the sockets on which a workload asks for a delegated run. They speak as the control socket
 * does, but know only the two requests of a call.
 */
#pragma once

#include "supervisor/control/calls.h"

/* A zeroed one serves none. */
struct delegation {
    struct calls *calls;
    LIST_HEAD(, delegation_peer) peers; /* listeners and their callers */
    size_t caller_count;
};

/* For struct calls. `parent` is NULL for the jail's own socket. */
void delegation_serve(void *delegation, struct call_entry *parent, int listener);

void delegation_end(struct delegation *delegation);
