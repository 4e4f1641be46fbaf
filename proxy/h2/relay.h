/*
 * The HTTP/2 stage: a server's session toward the client, a client's toward the origin, and each
 * stream carried from one to the other. A sender gets credit only for bytes that have been passed
 * on, so the windows bound the memory and a slow reader slows its own stream alone.
 */
#pragma once

#include "proxy/stage.h"

extern const struct stage stage_http2;
