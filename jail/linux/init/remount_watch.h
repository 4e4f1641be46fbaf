/*
 * When the host replaces a file that is a mount point in the jail, as editors and `git config` do,
 * the kernel drops the mount. This puts it back, or else ends the jail. It is a thread of
 * init, started before init confines itself, and so the only one in the jail that can mount.
 */
#pragma once

#include "files/view.h"
#include "jail/linux/init/held_mounts.h"

struct remount_sockets {
    int layer_contexts;
    int name_events;     /* see watch_sharing.h */
    int restored_covers; /* see restored_covers.h; -1 without --allow-namespaces */
    int channel;
};

MUST_USE bool remount_watch_start(const struct view *view, struct held_mounts held,
                                  struct remount_sockets sockets, struct error *err);
