#include "jail/linux/init/inner_writes.h"

#include "base/fd.h"
#include "base/path.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/init/overlay.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

/* Copies of trees, taken before a change and put back on top after it. */
struct kept_trees {
    struct strings paths;
    int *mounts;
};

/* Take folders before their content. */
static bool keep_tree(struct kept_trees *kept, const char *path)
{
    if (path_is_within_any(path, &kept->paths))
        return true;
    int *mounts = array_grow(kept->mounts, kept->paths.count, sizeof *mounts);
    if (!mounts)
        return false;
    kept->mounts = mounts;
    AUTO_CLOSE int tree = mount_open(AT_FDCWD, path);
    return tree >= 0 && (mounts[kept->paths.count] = mount_copy_tree(tree)) >= 0 &&
           strings_add(&kept->paths, path);
}

/* Does so only if all went well so far, and frees them either way. */
static bool put_back(struct kept_trees *kept, bool is_wanted)
{
    for (size_t i = 0; i < kept->paths.count; i++) {
        AUTO_CLOSE int mount = kept->mounts[i];
        AUTO_CLOSE int target = is_wanted ? mount_open(AT_FDCWD, kept->paths.items[i]) : -1;
        is_wanted = is_wanted && mount_attach(mount, target);
    }
    strings_clear(&kept->paths);
    free(kept->mounts);
    return is_wanted;
}

static bool list_sealed(const struct view *view, const struct narrowed_layer *layer,
                        struct strings *sealed)
{
    const struct strings *writes = &layer->of[NARROWED_WRITE];
    if (!layer->keeps_home)
        return path_is_within_any("/", writes) || strings_add(sealed, "/");
    for (size_t i = 0; i < view->count; i++)
        if (view_writes_host(view->entries[i]) && !view->entries[i]->is_fallback &&
            !path_is_within_any(view->entries[i]->path, writes) &&
            !strings_add(sealed, view->entries[i]->path))
            return false;
    return true;
}

/* A path that is no mount's top is sealed already, or has gone. */
static bool seal(const struct strings *sealed)
{
    for (size_t i = 0; i < sealed->count; i++) {
        AUTO_CLOSE int top = mount_open(AT_FDCWD, sealed->items[i]);
        if (top < 0 ? !mount_path_is_missing() : !mount_seal_tree(top))
            return false;
    }
    return true;
}

static bool update_view(struct view *view, const struct narrowed_layer *layer,
                        const struct strings *sealed, struct error *err)
{
    const struct strings *writes = &layer->of[NARROWED_WRITE];
    for (size_t i = 0; i < writes->count; i++) {
        const struct view_entry *holder = view_at(view, writes->items[i]);
        struct view_entry part = {VIEW_WRITE, writes->items[i], .rank = RANK_FIXED,
                                  .is_optional = true, .is_own_copy = !view_writes_host(holder)};
        if (strcmp(holder->path, part.path) != 0 && holder->kind != VIEW_HIDE &&
            (holder->kind != VIEW_READ || holder->is_protected) &&
            path_is_within_any(part.path, sealed) && !view_put(view, part, err))
            return false;
    }
    view_sort(view);
    for (size_t i = 0; i < view->count; i++) {
        struct view_entry *entry = view->entries[i];
        if ((entry->kind == VIEW_WRITE || entry->kind == VIEW_LAYER ||
             entry->kind == VIEW_SCRATCH) &&
            !narrowed_is_scratch(entry) && path_is_within_any(entry->path, sealed) &&
            !path_is_within_any(entry->path, writes))
            entry->kind = VIEW_READ;
    }
    return true;
}

bool inner_writes_limit(struct view *view, const struct narrowed_layer *layer, struct error *err)
{
    const struct strings *writes = &layer->of[NARROWED_WRITE];
    AUTO_STRINGS struct strings sealed = {0};
    struct kept_trees kept = {0};
    bool is_kept = list_sealed(view, layer, &sealed) || fail_memory(err);
    for (size_t i = 0; is_kept && i < writes->count; i++)
        is_kept = !path_is_within_any(writes->items[i], &sealed) ||
                  keep_tree(&kept, writes->items[i]) ||
                  fail_errno(err, "--write %s", writes->items[i]);
    if (!put_back(&kept, is_kept && seal(&sealed)))
        return is_kept && fail_errno(err, "cannot make the command's files read-only");
    return update_view(view, layer, &sealed, err);
}

static bool is_read_only(const char *path)
{
    struct statvfs system;
    return statvfs(path, &system) == 0 && system.f_flag & ST_RDONLY;
}

static int make_overlay(const char *folder)
{
    AUTO_CLOSE int store = mount_new("tmpfs", NULL, MOUNT_WRITABLE);
    AUTO_CLOSE int target = mount_open(AT_FDCWD, INNER_BURIED_MOUNTS);
    if (!mount_attach(store, target) || mkdirat(store, "work", 0700) < 0 ||
        mkdirat(store, "upper", 0700) < 0 || fchmodat(store, "upper", 01777, 0) < 0)
        return -1;
    return overlay_new(
        &(struct view_entry){VIEW_LAYER, folder, span_of(INNER_BURIED_MOUNTS), .is_home = true});
}

/* An overlay shows no mount below its lower folder, and the workspace may be one. */
static bool cover_scratch(const struct view *view, const char *folder, int overlay)
{
    struct kept_trees kept = {0};
    bool is_kept = true;
    for (size_t i = 0; is_kept && i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        if (path_is_within(entry->path, folder) && strcmp(entry->path, folder) != 0 &&
            entry->kind != VIEW_LINK && entry->kind != VIEW_SEED && !entry->is_fallback)
            is_kept = keep_tree(&kept, entry->path) || mount_path_is_missing();
    }
    AUTO_CLOSE int target = mount_open(AT_FDCWD, folder);
    return put_back(&kept, is_kept && mount_attach(overlay, target));
}

bool inner_writes_add_scratch(const struct view *view, struct error *err)
{
    for (size_t i = 0; i < view->count; i++) {
        const char *folder = view->entries[i]->path;
        if (!narrowed_is_scratch(view->entries[i]) || !is_read_only(folder))
            continue;
        AUTO_CLOSE int overlay = make_overlay(folder);
        if (overlay < 0)
            notice("cannot mount a layer over %s (%s), so it is read-only for this command", folder,
                   strerror(errno));
        else if (!cover_scratch(view, folder, overlay))
            return fail_errno(err, "cannot mount the command's %s", folder);
    }
    return true;
}
