/*
 * Keeps a held copy in step with the host, and writes to either side. Each step leaves the store in
 * a state that the next call completes, so a kill loses nothing. Failure leaves errno set.
 */
#pragma once

#include "files/apply/snapshot.h"
#include "files/held/store.h"

/* After held_sync, `base` is also what the host has. */
struct held_versions {
    struct snapshot base, jail;
    bool jail_is_unreadable; /* the cause of a failure */
};

/* Hears of a version that has lost against the host's, and of where it is kept. */
struct held_losses {
    void (*report)(void *context, const char *path, const char *kept);
    void *context;
};

/* Prints such a report. */
void held_print_loss(void *unused, const char *path, const char *kept);

/* The text for an errno of these functions. */
const char *held_describe_error(int error);

/* "create", "write" or "remove", for the log. */
const char *held_operation(struct snapshot_change change);

/* Without a look at the host. */
MUST_USE bool held_read_versions(const struct held_copy *copy, struct held_versions *versions);

/* Brings what has changed on the host into the copy. Where both have changed, the host wins. */
MUST_USE bool held_sync(const struct held_copy *copy, struct held_losses losses,
                        struct held_versions *versions);

/* The type and mode of the top of the jail's version, or 0 if the jail has none. */
mode_t held_jail_mode(const struct held_copy *copy);

/* Makes `change.new` the jail's version. The top keeps its inode, which is mounted. */
MUST_USE bool held_write_jail(const struct held_copy *copy, struct snapshot_change change);

enum {
    HELD_KEEP_TOP = 1 << 8,   /* an emptied folder stays, because jails have mounts on it */
    HELD_TO_OUTSIDE = 1 << 9, /* for a file that cannot be in its place yet */
};

/* Makes `change.new` the host's version. `flags` are these, and those of snapshot_write. */
MUST_USE bool held_write_host(const struct held_copy *copy, struct snapshot_change change,
                              unsigned flags);

bool held_versions_differ(const struct held_versions *versions);

void held_versions_clear(struct held_versions *versions);

#define AUTO_HELD_VERSIONS __attribute__((cleanup(held_versions_clear)))
