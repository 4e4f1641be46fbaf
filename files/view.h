/* The files that a jail sees: paths, and what appears at each. The most specific path decides. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "base/map.h"

/* Of two entries of one rank for one path, the later kind wins, so the stricter. */
enum view_kind {
    VIEW_LINK,      /* a symlink to `content`, made only where the jail would lack it */
    VIEW_SCRATCH,   /* an empty folder of mode `content` that ends with the jail */
    VIEW_SEED,      /* a file that starts as `content`, in such a folder */
    VIEW_WRITE,     /* the host's tree, or the one at `content` */
    VIEW_LAYER,     /* the host's tree, with changes going to the layer at `content` */
    VIEW_READ,      /* the host's tree, or the one at `content`, read-only */
    VIEW_FILE,      /* a read-only file that holds `content` */
    VIEW_HIDE,      /* an empty, read-only file or folder */
    VIEW_DEVICES,   /* the harmless devices, and terminals of the jail's own */
    VIEW_PROCESSES, /* the jail's processes */
};

/* For one path, the higher rank wins. */
enum view_rank {
    RANK_CONVENIENCE,
    RANK_LEVEL,
    RANK_USER,
    RANK_FIXED,
};

struct view_entry {
    enum view_kind kind;
    const char *path; /* absolute; only its last component can be a symlink */
    struct span content;
    enum view_rank rank;
    unsigned stand_in_mode; /* if set, a VIEW_HIDE shows `content`, with this mode */
    bool takes_writes;      /* a hidden file that can be written, until the jail ends */
    bool discards_writes;   /* and that is the null device */
    bool is_protected;      /* read-only although it lies in a writable tree */
    bool is_released;       /* was protected, until the jail removed the checkout that it lay in */
    bool is_granted;        /* a socket, FIFO or device of the host that may be used */
    bool is_device;         /* such a device */
    bool is_optional;       /* left out if it has gone, or a layer holds something else there */
    bool is_home;           /* the home layer, which has a fallback */
    bool is_fallback;       /* only if the home layer cannot be mounted */
    bool is_private_home;   /* a VIEW_SCRATCH that lasts, in the home layer at `content` */
    bool is_layer_part;     /* a folder of the home layer, shown in that; `content` is its upper */
    bool needs_layer;       /* without the layer, such a part is left out and not read-only */
    bool is_own_copy;       /* its writes go to sandy-net's state, not to the host's `path` */
    bool makes_mount_point; /* what it lies in is the jail's own, and may lack it */
    struct strings pins;    /* folders below that must not be renamed or removed */
};

/* A zeroed view is empty. */
struct view {
    struct view_entry **entries;
    size_t count;
    struct map by_path;
    struct map pinned;
    struct span shared; /* outlives the view, so files whose content lies in it need no copy */
};

bool view_shares(const struct view *view, struct span content);

/* Copies the entry's strings, except for content that the view shares. */
MUST_USE bool view_put(struct view *view, struct view_entry entry, struct error *err);

/* The entry that decides what is at `path`, or NULL before the root is added. */
struct view_entry *view_at(const struct view *view, const char *path);

static inline bool view_shows_host(const struct view_entry *entry)
{
    return entry->kind == VIEW_READ || entry->kind == VIEW_WRITE || entry->kind == VIEW_LAYER;
}

/* Whether what is written there reaches the host, at once or by `apply`. */
static inline bool view_writes_host(const struct view_entry *entry)
{
    return (entry->kind == VIEW_WRITE && !entry->is_own_copy) ||
           (entry->kind == VIEW_LAYER && !entry->is_home && !entry->is_own_copy);
}

/* Where the changes to a VIEW_LAYER are kept. `out` holds PATH_MAX bytes. */
MUST_USE bool view_upper_folder(const struct view_entry *layer, char *out);

/* Pins the folders between `path` and the top of the writable tree that holds it, if one does. */
MUST_USE bool view_pin_parents(struct view *view, const char *path, struct error *err);

/* Puts folders before their content, among the entries and among the pins of each. */
void view_sort(struct view *view);

void view_clear(struct view *view);
