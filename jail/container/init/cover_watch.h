/*
 * When the host replaces a protected or hidden file, the kernel drops the mount that covered it.
 * A container's init cannot mount it again, so it ends the jail.
 */
#pragma once

#include "files/view.h"

/* Checks every cover once, and goes on in a thread. The reason for an end goes to `channel`. */
MUST_USE bool cover_watch_start(const struct view *view, int channel, struct error *err);
