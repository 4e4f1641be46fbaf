/* The files that a jail sees, as a list of paths and what appears at each. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum view_kind {
    VIEW_READ,      /* the host's tree, read-only */
    VIEW_WRITE,     /* the host's tree */
    VIEW_SCRATCH,   /* an empty, writable folder that ends with the jail */
    VIEW_FILE,      /* a read-only file with the given content */
    VIEW_DEVICES,   /* the harmless devices, and terminals of the jail's own */
    VIEW_PROCESSES, /* the jail's processes */
};

struct view_entry {
    enum view_kind kind;
    char *path; /* absolute, without symlinks */
    size_t order;
    struct span content; /* lives in the same allocation as the path */
};

/* A zeroed view is empty. */
struct view {
    struct view_entry *entries;
    size_t count;
};

MUST_USE bool view_add(struct view *view, enum view_kind kind, const char *path, struct error *err);

MUST_USE bool view_add_file(struct view *view, const char *path, struct span content,
                            struct error *err);

/* Puts folders before their content. Of entries for one path, the last added stays. */
void view_settle(struct view *view);

void view_clear(struct view *view);
