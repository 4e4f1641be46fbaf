/* The set of paths in writable trees that the jail must not change. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "base/path.h"
#include "files/protected_names.h"

/* A zeroed one, with `home` set, protects nothing yet. All paths are free of symlinks. */
struct protection {
    const char *home;
    const char *project_folder; /* for its placeholders and its folder cache; or NULL */
    struct strings lifted;      /* by --unprotect; set these first */
    struct strings present;
    struct strings absent;                /* the last component may be a glob */
    struct strings links;                 /* symlinks met on the way */
    struct strings channels;              /* sockets and FIFOs met on the way */
    struct strings of_class[CLASS_COUNT]; /* parts of `present` and `absent` */
    struct strings globs[CLASS_COUNT];    /* in pairs: a folder, and a glob below it */
    struct strings found_held;            /* what the held names that exist resolve to */
    struct strings git_configs;           /* the repositories' own */
    struct strings references;            /* in pairs: a link or work tree, and where it leads */
    struct map known;                     /* `present` and `absent` */
    struct error failure;                 /* set once anything has failed */
};

/* Protects a path whether it exists or not, every link on the way to it, and their target. */
void protection_add(struct protection *protection, const char *path);

/* The same, which makes it CLASS_LOCKED, with another class. With a link on the way it is locked.
 */
void protection_add_as(struct protection *protection, const char *path,
                       enum protection_class class);

/* The same for a path that is known to be absent, with no link on the way. */
void protection_add_missing(struct protection *protection, const char *path,
                            enum protection_class class);

/* Locks a symlink that has no other on its way, but not its target. */
void protection_add_link(struct protection *protection, const char *link);

/* Notes that a program which works at `from` will obey `path`. */
void protection_add_reference(struct protection *protection, const char *from, const char *path);

/* Whether a link or a git setting outside `folder` leads to a protected path in it. */
bool protection_leads_into(const struct protection *protection, const char *folder);

/* Protects whatever comes to match `glob` in `folder`. What matches now must be added by itself. */
void protection_add_glob(struct protection *protection, const char *folder, const char *glob,
                         enum protection_class class);

static inline bool protection_has_globs(const struct protection *protection)
{
    return protection->globs[CLASS_LOCKED].count || protection->globs[CLASS_HELD].count;
}

/* The length of the shortest start of `path` that a glob of that class matches, or 0. */
size_t protection_match_glob(const struct protection *protection, const char *path,
                             enum protection_class class);

/* Whether it matches a glob, was not there at launch, and is not among the absent names. */
bool protection_is_new_match(const struct protection *protection, const char *path);

/* The protected path that `path` is or lies in, or NULL. */
const char *protection_covering(const struct protection *protection, const char *path);

bool protection_is_lifted(const struct protection *protection, const char *path);

void protection_clear(struct protection *protection);
