/* Doors without a handshake: the address that the client connected to says what it wants. */
#pragma once

#include "proxy/stage.h"

/* See enum door. */
extern const struct stage stage_door_capture, stage_door_host_port, stage_door_publish;

/* Dials for these doors, and resets the client if that fails. */
extern const struct stage stage_dial;
