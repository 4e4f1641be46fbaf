/* The SOCKS5 handshake with a client, up to the reply to its CONNECT. */
#pragma once

#include "proxy/stage.h"

extern const struct stage stage_socks;
