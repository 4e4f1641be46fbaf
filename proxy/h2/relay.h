/*
 * The HTTP/2 stage. The proxy is a server to the client and a client to the origin, and copies each
 * stream from one session to the other. A sender's flow-control window reopens only for bytes that
 * have been passed on. That bounds memory, and a slow reader slows only its own stream.
 */
#pragma once

#include "proxy/stage.h"

extern const struct stage stage_http2;
