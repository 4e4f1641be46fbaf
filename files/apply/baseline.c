#include "files/apply/baseline.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/apply/conflicts.h"
#include "files/apply/host_listing.h"
#include "files/apply/host_state.h"
#include "files/git/path.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

struct baseline {
    int layer;
    struct host_listing listing; /* of the run whose changes have no states yet */
    struct map stored, states;
    struct fingerprint_source host, upper;
};

/* Removing a large tree should not mean reading it. But removing a link changes the others' time.
 */
static bool deserves_fingerprint(const struct change *change, enum git_role role)
{
    if (S_ISDIR(change->old_mode) || role == GIT_ROLE_OBJECT)
        return change->has_other_names;
    return role == GIT_ROLE_REF ||
           (change->old_mode && (change->new_mode || role || change->has_other_names));
}

static bool is_still_as_read(int host, const struct change *change)
{
    struct stat status;
    if (!changes_stat(host, change->path, &status))
        return !change->old_mode;
    return status.st_ino == change->old_inode &&
           !time_is_before(change->old_changed, status.st_ctim);
}

static struct host_state present_state(struct baseline *baseline, const struct change *change)
{
    struct host_state state = host_state_of(change);
    enum git_role role = git_path_of(change->path).role;
    if (!deserves_fingerprint(change, role))
        return state;
    state.content = fingerprint_of(&baseline->host, change->path);
    state.place = host_state_place(&baseline->host, change);
    return is_still_as_read(baseline->host.folder, change) ? state : host_state_of(change);
}

/* Whether a file of the git folder that the path is in is as it was when the run started. */
static bool git_file_is_unchanged(const struct baseline *baseline, const char *path,
                                  const char *name)
{
    char other[PATH_MAX];
    struct stat status;
    text_format(other, sizeof other, "%.*s%s", (int)git_path_of(path).store_length, path, name);
    return changes_stat(baseline->host.folder, other, &status)
               ? host_listing_is_later(&baseline->listing, status.st_ctim)
               : !host_listing_had_name(&baseline->listing, other);
}

static bool is_unchanged_since_start(const struct baseline *baseline, const struct change *change)
{
    const struct host_listing *listing = &baseline->listing;
    const char *path = change->path;
    if (!change->old_mode)
        return listing->count && !host_listing_had_name(listing, path) &&
               (git_path_of(path).role != GIT_ROLE_REF ||
                git_file_is_unchanged(baseline, path, "packed-refs"));
    if (S_ISDIR(change->old_mode))
        return host_listing_had_folder(listing, span_of(path), change->old_inode) &&
               host_listing_had_mode(listing, path, change->old_mode);
    size_t name_offset = (size_t)(path_basename(path) - path);
    return host_listing_is_later(listing, change->old_changed) &&
           host_listing_had_folder(listing, (struct span){path, name_offset - !!name_offset},
                                   change->old_folder_inode);
}

/* Enough to show later that the jail left the path as it found it, and nothing else. */
static struct host_state state_like_layer(const struct change *change, struct fingerprint content)
{
    struct host_state state = host_state_of(&(struct change){.old_mode = change->new_mode});
    state.content = content;
    return state;
}

static struct host_state first_state_of_index(struct baseline *baseline,
                                              const struct change *change)
{
    struct host_state state = present_state(baseline, change);
    if (host_listing_had_content(&baseline->listing, change->path, state.content) &&
        git_file_is_unchanged(baseline, change->path, "HEAD"))
        return state;
    struct fingerprint ours = fingerprint_of(&baseline->upper, change->path);
    if (host_listing_had_content(&baseline->listing, change->path, ours))
        return state_like_layer(change, ours);
    return !change->old_mode && is_unchanged_since_start(baseline, change) ? state
                                                                           : HOST_STATE_UNKNOWN;
}

static struct host_state first_state(struct baseline *baseline, const struct change *change)
{
    if (git_path_of(change->path).role == GIT_ROLE_INDEX && !S_ISDIR(change->old_mode))
        return first_state_of_index(baseline, change);
    if (is_unchanged_since_start(baseline, change))
        return present_state(baseline, change);
    if (S_ISDIR(change->new_mode) &&
        host_listing_had_mode(&baseline->listing, change->path, change->new_mode))
        return state_like_layer(change, (struct fingerprint){""});
    return HOST_STATE_UNKNOWN;
}

/* Where both sides are the same, there is nothing to lose, so the host's is the new baseline. */
static bool add_state(struct baseline *baseline, const struct change *change, bool is_same)
{
    const struct host_state *stored = map_get(&baseline->stored, span_of(change->path));
    struct host_state state;
    bool head_may_differ = is_same && git_path_of(change->path).role == GIT_ROLE_INDEX;
    if (stored && !head_may_differ && !strcmp(stored->stamp, host_state_of(change).stamp))
        state = stored->content.text[0] ? *stored : present_state(baseline, change);
    else if (is_same)
        state = present_state(baseline, change);
    else
        state = stored ? *stored : first_state(baseline, change);
    return host_states_add(&baseline->states, change->path, &state);
}

static bool load(struct baseline *baseline, const struct changes *changes,
                 const struct layer *layer, struct error *err)
{
    *baseline = (struct baseline){.layer = open(layer->path, O_PATH | O_DIRECTORY | O_CLOEXEC),
                                  .host.folder = changes->workspace,
                                  .upper.folder = changes->upper};
    bool loaded = baseline->layer >= 0 && host_states_load(&baseline->stored, baseline->layer) &&
                  host_listing_read(&baseline->listing, baseline->layer, "listing");
    for (size_t i = 0; loaded && i < changes->count; i++)
        loaded = add_state(baseline, &changes->items[i], false);
    for (size_t i = 0; loaded && i < changes->same_count; i++)
        loaded = add_state(baseline, &changes->same[i], true);
    return loaded || fail_errno(err, "cannot read the baseline in %s", layer->path);
}

static bool store(const struct baseline *baseline, const struct layer *layer, struct error *err)
{
    return (host_states_store(&baseline->states, baseline->layer) &&
            (unlinkat(baseline->layer, "listing", 0) == 0 || errno == ENOENT)) ||
           fail_errno(err, "cannot write in %s", layer->path);
}

static void clear(struct baseline *baseline)
{
    fd_close(&baseline->layer);
    host_listing_clear(&baseline->listing);
    host_states_clear(&baseline->stored);
    host_states_clear(&baseline->states);
    fingerprint_source_clear(&baseline->host);
    fingerprint_source_clear(&baseline->upper);
}

/* Below a replaced folder, the host's file would not show in its place. */
static void drop_copy(struct baseline *baseline, const struct changes *changes,
                      const struct change *change)
{
    AUTO_CLOSE int dir = change->is_covered || S_ISDIR(change->new_mode)
                             ? -1
                             : folder_open_parent(changes->upper, change->path);
    if (dir >= 0 && unlinkat(dir, path_basename(change->path), 0) == 0)
        host_states_remove(&baseline->states, change->path);
}

/* A stale index, above all, would make the jail's next commit undo the user's last one. */
static void drop_stale_copies(struct baseline *baseline, struct changes *changes)
{
    conflicts_find(changes, &baseline->states);
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].is_hosts_own)
            drop_copy(baseline, changes, &changes->items[i]);
    for (size_t i = 0; i < changes->same_count; i++)
        if (!changes->same[i].is_newer)
            drop_copy(baseline, changes, &changes->same[i]);
}

static bool update(const struct layer *layer, const char *workspace, bool drops_copies,
                   struct error *err)
{
    struct baseline baseline = {.layer = -1};
    struct changes changes;
    bool updated =
        changes_read(&changes, layer, workspace, err) && load(&baseline, &changes, layer, err);
    if (updated && drops_copies)
        drop_stale_copies(&baseline, &changes);
    updated = updated && store(&baseline, layer, err);
    clear(&baseline);
    changes_clear(&changes);
    return updated;
}

/* The listing comes first, so that no change on the host falls between it and the update. */
bool baseline_begin(const struct layer *layer, const struct project *project, struct error *err)
{
    const char *workspace = project->workspace;
    AUTO_CLOSE int folder = open(layer->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd =
        folder < 0 ? -1
                   : openat(folder, "listing.new", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool is_begun = ((fd >= 0 && host_listing_write(fd, project)) ||
                     fail_errno(err, "cannot list the files of %s", workspace)) &&
                    update(layer, workspace, true, err) &&
                    (renameat(folder, "listing.new", folder, "listing") == 0 ||
                     fail_errno(err, "cannot write in %s", layer->path));
    if (!is_begun && fd >= 0)
        unlinkat(folder, "listing.new", 0);
    return is_begun;
}

bool baseline_update(const struct layer *layer, const char *workspace, struct error *err)
{
    return update(layer, workspace, false, err);
}

/* A folder that both sides have stays in `same`, since copies may be staged in it. */
static bool remove_hosts_own(struct changes *changes)
{
    size_t kept = 0;
    bool removed = true;
    for (size_t i = 0; i < changes->count; i++) {
        struct change change = changes->items[i];
        struct change *same = NULL;
        if (change.is_hosts_own && change.kind == CHANGE_MODIFIED && S_ISDIR(change.new_mode))
            removed &=
                (same = array_grow(changes->same, changes->same_count, sizeof *same)) != NULL;
        if (same) {
            changes->same = same;
            same[changes->same_count++] = change;
        } else if (change.is_hosts_own) {
            free(change.path);
        } else {
            changes->items[kept++] = change;
        }
    }
    changes->count = kept;
    return removed;
}

/* So that a folder gets its time also from an apply that follows a killed one. */
static void mark_new_folders(const struct baseline *baseline, struct changes *changes)
{
    for (size_t i = 0; i < changes->same_count; i++) {
        struct change *same = &changes->same[i];
        const struct host_state *stored = map_get(&baseline->stored, span_of(same->path));
        same->is_newer |= S_ISDIR(same->new_mode) && stored && host_state_is_known(stored) &&
                          !S_ISDIR(host_state_mode(stored));
    }
}

bool baseline_find_conflicts(struct changes *changes, const struct layer *layer, struct error *err)
{
    struct baseline baseline;
    bool found = load(&baseline, changes, layer, err) &&
                 (!baseline.listing.count || layer->lock < 0 || store(&baseline, layer, err));
    if (found) {
        conflicts_find(changes, &baseline.states);
        mark_new_folders(&baseline, changes);
        found = remove_hosts_own(changes) || fail_memory(err);
    }
    clear(&baseline);
    return found;
}
