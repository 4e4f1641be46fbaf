/*
 * Tells `serve` what happens in its jail, on the control connection that asked for it. Each line is
 * a JSON object with one member:
 *
 *   denial    an audit record; `dropped` counts those before it for which there was no room
 *   question  as in the status
 *   change    the control request that would repeat a live change
 *
 * The jail is stopped when the other side closes or shuts down the connection.
 */
#pragma once

#include "proxy/io/watch.h"
#include "supervisor/service.h"

#include <jansson.h>

struct event_stream;

struct event_stream_owner {
    void *context;
    json_t *(*list_questions)(void *context); /* a new array */
    void (*stop_jail)(void *context);
};

/* Takes over `fd`. NULL if memory ran out. */
MUST_USE struct event_stream *event_stream_open(struct service *service, int fd,
                                                struct event_stream_owner owner);

/* Sends what is left, and sets *closed to NULL. Call before the loop ends. */
void event_stream_close(struct event_stream **closed);
