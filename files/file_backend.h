/* What a back end can do with files, and its tables. The planner knows a back end only by this. */
#pragma once

#include "files/layer/mark.h"
#include "files/layer/ticket.h"
#include "files/view.h"

struct hidden_path {
    const char *path;
    const char *if_exists; /* hidden only on a host that has this path */
};

/* Each table ends in a NULL path. A table that is NULL is empty. */
struct file_backend {
    bool can_mount;         /* otherwise a path is either the host's or unreachable */
    bool can_overlay;       /* writes to a host folder can go to a layer */
    bool has_own_root;      /* an image, or nothing: of the host, only workspace and grants show */
    bool can_hold;          /* the file guard can put a private copy over a protected path */
    bool can_stop_watching; /* the file guard hears of writes, and the jail holds without that */
    bool guards_sockets;    /* the system itself refuses connections to the host's Unix sockets */
    const struct view_entry *private_folders; /* where the jail never sees the host's content */
    const char *const *always_shown;          /* read-only, even inside a private folder */
    const char *const *system_folders;        /* all that the paranoid level shows of the host */
    const struct hidden_path *hidden_paths;
    const char *const *credentials; /* hidden besides the common ones; relative to the home */

    /* With can_overlay: fills in the ticket from the jail that has the layer mounted at `path`. */
    bool (*join_layer)(struct layer_mark mark, const char *path, struct layer_ticket *ticket,
                       struct error *err);
};
