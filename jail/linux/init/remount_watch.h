/*
 * When the host replaces a file that is a mount point in the jail, as editors and `git config` do,
 * the kernel drops the mount. This puts it back, or else ends the jail. It is a thread of
 * init, started before init confines itself, and so the only one in the jail that can mount.
 */
#pragma once

#include "files/view.h"
#include "jail/linux/init/held_mounts.h"

/* `name_events` is the socket of watch_sharing.h. */
MUST_USE bool remount_watch_start(const struct view *view, struct held_mounts held,
                                  int layer_contexts, int name_events, int channel,
                                  struct error *err);
