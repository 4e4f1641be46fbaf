/*
 * When the host replaces a file that is a mount point in the jail, as editors and `git config` do,
 * the kernel drops the mount. This puts it back, or else ends the jail. It is a thread of
 * init, started before init confines itself, and so the only one in the jail that can mount.
 */
#pragma once

#include "files/view.h"
#include "jail/linux/init/held_mounts.h"

enum cover {
    COVER_IN_PLACE,
    COVER_RESTORED,
    COVER_NOT_NEEDED, /* nothing is there */
    COVER_FAILED,
};

struct remount_sockets {
    int layer_contexts;
    int name_events;     /* see watch_sharing.h */
    int restored_covers; /* see restored_covers.h; -1 without --allow-namespaces */
    int channel;

    /* In an inner jail, this covers an entry whose path leads to `target`. Elsewhere NULL. */
    enum cover (*cover)(int sources, const struct view *view, size_t index, int target);

    /* The function is called when the socket is readable. See inner_init.h. */
    int inner_starts;
    void (*start_inner)(void *context, int *socket, struct held_mounts *held);
    void *start_context;
};

MUST_USE bool remount_watch_start(const struct view *view, struct held_mounts held,
                                  struct remount_sockets sockets, struct error *err);

/*
 * Like kill(-1). Landlock keeps a confined thread's signals from inner jails, so this thread sends
 * them, a moment later. After SIGKILL it starts no further inner jail.
 */
void remount_watch_signal_all(int number);
