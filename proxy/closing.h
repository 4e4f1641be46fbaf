/*
 * The last stage of a connection that has only one side left. Closing a socket with unread input
 * resets it, and a reset discards what is still on its way, so this stage reads and waits until
 * the last bytes have arrived.
 */
#pragma once

#include "proxy/stage.h"

extern const struct stage stage_close_client, stage_reset_client, stage_close_origin,
    stage_reset_origin;
