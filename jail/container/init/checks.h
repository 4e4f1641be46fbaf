/*
 * Init takes nothing on the engine's word. Settings or a wrapper can change what the client was
 * asked for, and an engine mounts by name, which another jail can change meanwhile.
 */
#pragma once

#include "jail/container/setup.h"

/* No capability, and no network but loopback. */
MUST_USE bool container_check_isolation(struct error *err);

/* Each mount shows the file that the supervisor saw, and is read-only where it must be. */
MUST_USE bool container_check_mounts(const struct container_setup *setup, const struct view *view,
                                     struct error *err);
