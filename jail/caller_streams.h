/* This process's standard streams, in a form that a running jail may get. */
#pragma once

#include "base/error.h"
#include "jail/call_protocol.h"

struct caller_streams;

/* `fds` stay valid until caller_streams_start. */
MUST_USE struct caller_streams *
caller_streams_prepare(int fds[CALL_STREAMS], bool is_closed[CALL_STREAMS], struct error *err);

/* Once the jail has them. */
MUST_USE bool caller_streams_start(struct caller_streams *streams, struct error *err);

/* Waits for the last output, and frees them. False, having said why, if some was lost. */
MUST_USE bool caller_streams_finish(struct caller_streams *streams);
