/* Moves each connection from stage to stage. Only this module knows them all. */
#pragma once

#include "proxy/connection.h"

/* Takes over `fd`, also on failure. */
MUST_USE struct connection *driver_open(struct proxy *proxy, int fd, enum step door);

/* Takes steps until a stage has to wait. May close the connection. */
void driver_advance(struct connection *conn);

void driver_close(struct connection *conn);

/* Closes it at the end of the run. If that loses an upload, resets the origin and logs it. */
void driver_abort(struct connection *conn);
