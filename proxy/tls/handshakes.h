/*
 * Ends a client's TLS. The origin comes first: it is verified, and chooses among the client's
 * protocols, so that both sides speak the same one and nothing has to be translated. If that
 * fails, the client still gets its handshake, so that it can be told why in HTTP.
 */
#pragma once

#include "proxy/stage.h"

extern const struct stage stage_tls;
