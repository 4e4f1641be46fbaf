/* What the macOS back end declares. This is built on every system, for `sandy-net profile`. */
#pragma once

#include "jail/backend.h"

extern const struct backend seatbelt_backend;
