/* The set of paths in writable trees that the jail must not change. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "base/path.h"

/* A zeroed one, with `home` set, protects nothing yet. All paths are free of symlinks. */
struct protection {
    const char *home;
    struct strings lifted; /* by --unprotect; set these first */
    struct strings present;
    struct strings absent;   /* the last component may be a glob */
    struct strings links;    /* symlinks met on the way */
    struct strings channels; /* sockets and FIFOs met on the way */
    struct map known;        /* `present` and `absent` */
    struct error failure;    /* set once anything has failed */
};

/* Protects a path whether it exists or not, every link on the way to it, and their target. */
void protection_add(struct protection *protection, const char *path);

/* The protected path that `path` is or lies in, or NULL. */
const char *protection_covering(const struct protection *protection, const char *path);

bool protection_is_lifted(const struct protection *protection, const char *path);

/* Whether a path ends in one of the well-known names. */
bool protection_knows_name(const char *path);

void protection_clear(struct protection *protection);
