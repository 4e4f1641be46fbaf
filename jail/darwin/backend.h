/* What the macOS back end declares. This is built on every system, for `sandy-net profile`. */
#pragma once

#include "jail/backend.h"

#define TRUSTD_SERVICE "com.apple.trustd.agent"

extern const struct backend seatbelt_backend;
