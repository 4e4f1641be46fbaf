/* The door at the proxy's port. It tells HTTP from SOCKS by the first byte. */
#pragma once

#include "proxy/stage.h"

extern const struct stage stage_door_proxy;
