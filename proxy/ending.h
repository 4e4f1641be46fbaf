/*
 * The last stage of a connection that has only one side left. Closing a socket with unread input
 * resets it, and a reset discards what is still on its way, so this stage reads and waits until
 * the last bytes have arrived.
 */
#pragma once

#include "proxy/connection.h"

enum ending {
    ENDING_CLEAN,
    ENDING_RESET, /* the other side broke off, and this one must be able to tell */
};

/* Closes the origin and sees the client off, or the other way round. */
MUST_USE enum step ending_for_client(struct connection *conn, enum ending how);
MUST_USE enum step ending_for_origin(struct connection *conn, enum ending how);
