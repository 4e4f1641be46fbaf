/* The only ways to give up a connection's origin, so that each one that opened logs its close. */
#pragma once

#include "proxy/connection.h"

/* Hands over the origin's stream, or NULL if there is none. */
MUST_USE struct stream *origin_take(struct connection *conn);

void origin_close(struct connection *conn);
