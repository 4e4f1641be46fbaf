#include "files/apply/conflicts.h"

#include "files/apply/host_state.h"
#include "files/git/path.h"

#include <string.h>

struct sides {
    struct fingerprint_source host, upper;
};

static bool is_folder(const struct change *change)
{
    return S_ISDIR(change->old_mode) || S_ISDIR(change->new_mode);
}

static bool ref_has_moved(struct sides *sides, const struct change *change,
                          const struct host_state *base)
{
    struct fingerprint now = fingerprint_of(&sides->host, change->path);
    if (fingerprint_equals(now, base->content))
        return false;
    /* An apply that was killed may have brought the layer's packed-refs already. */
    return change->old_mode || !strcmp(now.text, "none") ||
           !fingerprint_equals(now, fingerprint_of_packed_ref(&sides->upper, change->path));
}

static bool host_has_changed(struct sides *sides, const struct change *change,
                             const struct host_state *base, enum git_role role)
{
    if (!host_state_is_known(base))
        return true;
    mode_t mode = host_state_mode(base);
    /* The first half of replacing a file with a folder, or the reverse, is a change of its own. */
    if (change->kind == CHANGE_ADDED && mode && S_ISDIR(mode) != S_ISDIR(change->new_mode))
        return false;
    if (role == GIT_ROLE_REF && base->content.text[0] && !is_folder(change))
        return ref_has_moved(sides, change, base);
    /* The jail's index belongs to the branch that was checked out. */
    bool is_index = role == GIT_ROLE_INDEX && base->content.text[0];
    if (!is_index && !strcmp(base->stamp, host_state_of(change).stamp))
        return false;
    return (!is_index && mode != change->old_mode) ||
           strcmp(host_state_place(&sides->host, change).text, base->place.text) != 0 ||
           !fingerprint_equals(fingerprint_of(&sides->host, change->path), base->content);
}

static bool layer_has_changed(struct sides *sides, const struct change *change,
                              const struct host_state *base)
{
    if (!host_state_is_known(base) || !changes_same_mode(host_state_mode(base), change->new_mode))
        return true;
    if (!change->new_mode)
        return change->is_covered;
    return !S_ISDIR(change->new_mode) &&
           !fingerprint_equals(fingerprint_of(&sides->upper, change->path), base->content);
}

/* Git's own bookkeeping gives way to the host's, unless the jail removed the repository. */
static bool gives_way(const struct sides *sides, const struct change *change, struct git_path git)
{
    /* Commits that were made outside since may need an object that the jail's `git gc` removed. */
    bool removes_object = git.role == GIT_ROLE_OBJECT && change->kind == CHANGE_DELETED;
    bool is_dispensable = git.role == GIT_ROLE_NOTE || git.role == GIT_ROLE_OBJECT;
    return (removes_object || (is_dispensable && change->conflicts)) &&
           changes_is_folder(sides->upper.folder,
                             (struct span){change->path, git.store_length - 1});
}

static void judge(struct sides *sides, struct change *change, const struct host_state *base)
{
    struct git_path git = git_path_of(change->path);
    /* Git removes loose objects and empty folders whenever it tidies up. */
    if (change->kind == CHANGE_ADDED &&
        (git.role == GIT_ROLE_OBJECT || (git.role && S_ISDIR(change->new_mode))))
        return;
    if (git.role == GIT_ROLE_INDEX)
        change->old_index = fingerprint_of(&sides->host, change->path);
    change->conflicts = host_has_changed(sides, change, base, git.role);
    if (git.role == GIT_ROLE_INDEX && change->new_mode) {
        struct fingerprint ours = fingerprint_of(&sides->upper, change->path);
        change->is_hosts_own =
            fingerprint_equals(ours, base->content) || fingerprint_equals(ours, change->old_index);
    } else {
        change->is_hosts_own = gives_way(sides, change, git) ||
                               (change->conflicts && !layer_has_changed(sides, change, base));
    }
}

static void keep_folders_above(struct changes *changes)
{
    const struct change *kept = NULL;
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        if (change->kind != CHANGE_DELETED)
            continue;
        change->is_hosts_own |= kept && changes_path_is_within(kept->path, change->path);
        kept = change->is_hosts_own ? change : kept;
    }
}

/*
 * Backwards, since what a new folder holds comes after it, and what has to go from a path comes
 * before it. `next` is the nearest later change that the jail did make.
 */
static void align_neighbours(struct changes *changes)
{
    const struct change *next = NULL;
    const struct change *hosts_own = NULL;
    for (size_t i = changes->count; i--;) {
        struct change *change = &changes->items[i];
        if (hosts_own && change->kind == CHANGE_DELETED &&
            changes_path_is_within(change->path, hosts_own->path)) {
            change->is_hosts_own = true;
            continue;
        }
        if (change->kind != CHANGE_MODIFIED && next &&
            changes_path_is_within(next->path, change->path))
            change->is_hosts_own = false;
        hosts_own = change->is_hosts_own ? change : NULL;
        next = change->is_hosts_own ? next : change;
    }
}

void conflicts_find(struct changes *changes, const struct map *states)
{
    struct sides sides = {.host.folder = changes->workspace, .upper.folder = changes->upper};
    for (size_t i = 0; i < changes->count; i++)
        judge(&sides, &changes->items[i], map_get(states, span_of(changes->items[i].path)));
    keep_folders_above(changes);
    align_neighbours(changes);
    fingerprint_source_clear(&sides.host);
    fingerprint_source_clear(&sides.upper);
}
