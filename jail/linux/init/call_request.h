/* What the caller of jail/call_protocol.h asks for. */
#pragma once

#include "jail/call_protocol.h"
#include "jail/linux/init/plan.h"

struct call_request {
    int streams[CALL_STREAMS]; /* -1 where a terminal takes the place */
    bool is_closed[CALL_STREAMS];
    int file;
    bool is_simple;
    bool is_delegated; /* so it must end with its caller */

    struct buffer items; /* what the texts lie in */
    const char *directory;
    bool needs_directory;
    struct strings command, set, unset;
    bool empties_environment, is_background, has_terminal;
    uint64_t timeout_ms, terminal_size;
};

/* Only takes the descriptors, so a process that is not yet confined may call it. */
MUST_USE bool call_request_receive(int caller, struct call_request *request);

MUST_USE bool call_request_read(struct call_request *request, struct error *err);

void call_request_close_streams(struct call_request *request);
