/* The first stages of connections. Each turns what a client asks for into the same request. */
#pragma once

#include "proxy/connection.h"

/* Tells HTTP from SOCKS by the first byte. */
extern const struct stage door_proxy;

extern const struct stage door_socks;

/* See enum door. */
extern const struct stage door_capture, door_host_port, door_publish, door_dns;
