/*
 * Terminates a client's TLS, for inspection. The handshake with the origin comes first: the origin
 * is verified, and picks one of the client's ALPN protocols, so both sides speak the same. If that
 * fails, the client's handshake still completes, so that HTTP can tell it why.
 */
#pragma once

#include "proxy/stage.h"

extern const struct stage stage_tls;
