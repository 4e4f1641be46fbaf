#include "jail/linux/init/inner_mounts.h"

#include "base/fd.h"
#include "conf/narrowing.h"
#include "files/glob_walk.h"
#include "jail/linux/init/covers.h"
#include "jail/linux/init/inner_writes.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/init/system_mounts.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

/* Its caller has matched them outside, where /tmp, the home and an --overlay have other files. */
static bool match_globs(const struct strings *globs, struct strings *paths, const char *option,
                        struct error *err)
{
    AUTO_STRINGS struct strings matches = {0};
    if (globs->count && !glob_walk_match(globs, &matches, err))
        return fail_within(err, "%s", option);
    for (size_t i = 0; i < matches.count && paths->count <= NARROWING_MOST_PATHS; i++)
        if (!strings_contain(paths, matches.items[i]) && !strings_add(paths, matches.items[i]))
            return fail_memory(err);
    return paths->count <= NARROWING_MOST_PATHS ||
           fail(err, "%s names more than %d paths", option, NARROWING_MOST_PATHS);
}

static bool resolve_paths(struct narrowed_layer *layer, struct error *err)
{
    if (!match_globs(&layer->of[NARROWED_HIDE_GLOBS], &layer->of[NARROWED_HIDE], "--hide", err) ||
        !match_globs(&layer->of[NARROWED_PROTECT_GLOBS], &layer->of[NARROWED_PROTECT], "--protect",
                     err))
        return false;
    for (enum narrowed_list list = 0; list < NARROWED_PATH_LISTS; list++) {
        struct strings *paths = &layer->of[list];
        for (size_t i = 0; i < paths->count; i++) {
            char real[PATH_MAX];
            if (!path_resolve(paths->items[i], real, NULL) && errno != ENOENT && errno != ENOTDIR)
                return fail_errno(err, "cannot follow %s in the jail", paths->items[i]);
            free(paths->items[i]);
            if (!(paths->items[i] = strdup(real)))
                return fail_memory(err);
        }
        strings_sort(paths);
    }
    return true;
}

static void limit_sockets(struct view *view, const struct narrowed_layer *layer)
{
    for (size_t i = 0; i < view->count; i++)
        if (!view->entries[i]->is_device &&
            !strings_contain(&layer->of[NARROWED_SOCKETS], view->entries[i]->path))
            view->entries[i]->is_granted = false;
}

static bool list_covers(const struct narrowed_layer *layer, struct view *covers, struct error *err)
{
    for (enum narrowed_list list = NARROWED_HIDE; list <= NARROWED_PROTECT; list++) {
        for (size_t i = 0; i < layer->of[list].count; i++) {
            const char *path = layer->of[list].items[i];
            bool hides = list == NARROWED_HIDE;
            if (!path[1] || !strcmp(path, "/dev") || path_is_within(path, "/proc") ||
                path_is_within(COVERS_SOURCES, path))
                return fail(err, "--%s cannot take %s%s", hides ? "hide" : "protect", path,
                            hides ? "" : "; use --read-only");
            if (!view_put(covers,
                          (struct view_entry){hides ? VIEW_HIDE : VIEW_READ, path,
                                              .is_protected = !hides},
                          err))
                return false;
        }
    }
    return true;
}

/* The jail around it has mounts there too, which may do less. */
static bool is_covered(int sources, const struct view_entry *entry, int target)
{
    struct statx status;
    struct statx of_sources;
    struct statvfs system;
    if (statx(target, "", AT_EMPTY_PATH, 0, &status) < 0 || fstatvfs(target, &system) < 0 ||
        statx(sources, "", AT_EMPTY_PATH, 0, &of_sources) < 0 ||
        !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT) || !(system.f_flag & ST_RDONLY))
        return false;
    return entry->kind != VIEW_HIDE || (status.stx_dev_major == of_sources.stx_dev_major &&
                                        status.stx_dev_minor == of_sources.stx_dev_minor);
}

enum cover inner_mounts_cover(int sources, const struct view *covers, size_t index, int target)
{
    const struct view_entry *entry = covers->entries[index];
    if (is_covered(sources, entry, target))
        return COVER_IN_PLACE;
    AUTO_CLOSE int mount = entry->is_protected ? mount_follow_read_only(target)
                                               : covers_make(sources, covers, index, target);
    return mount_attach(mount, target) ? COVER_RESTORED
           : errno == ENOENT           ? COVER_NOT_NEEDED
                                       : COVER_FAILED;
}

/*
 * A folder that is a mount point anywhere in the namespace cannot be renamed or removed. Each copy
 * becomes one when the next is stacked on it, and all stay out of sight.
 */
static bool pin_parents(const char *path, struct map *pinned)
{
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", path);
    while (path_to_parent(parent) && parent[1] && !map_get(pinned, span_of(parent))) {
        struct statvfs system;
        AUTO_CLOSE int folder = mount_open(AT_FDCWD, parent);
        if (folder < 0 || (fstatvfs(folder, &system) == 0 && system.f_flag & ST_RDONLY))
            continue;
        AUTO_CLOSE int copy = mount_clone_alone(folder);
        if (copy < 0)
            copy = mount_clone(folder,
                               MOUNT_READ_ONLY); /* the host's mounts below it must come along */
        AUTO_CLOSE int top = mount_open(AT_FDCWD, INNER_BURIED_MOUNTS);
        struct stat status;
        if (fstat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
            continue;
        if (!mount_attach(copy, top) || !map_add(pinned, span_of(parent), pinned))
            return false;
    }
    return true;
}

/* A read-only mount can have writable ones below it, so the first cover of a folder is never left
 * out. */
static bool place_cover(int sources, const struct view *covers, size_t index)
{
    AUTO_CLOSE int target = mount_open(AT_FDCWD, covers->entries[index]->path);
    if (target < 0)
        return errno == ENOENT || errno == ENOTDIR;
    AUTO_CLOSE int mount = covers->entries[index]->is_protected
                               ? mount_follow_read_only(target)
                               : covers_make(sources, covers, index, target);
    return mount_attach(mount, target);
}

static bool place_covers(struct view *covers, struct error *err)
{
    AUTO_CLOSE int sources = covers->count ? mount_open(AT_FDCWD, COVERS_SOURCES) : -1;
    struct map pinned = {0};
    bool is_placed = true;
    view_sort(covers);
    for (size_t i = 0; is_placed && i < covers->count; i++)
        is_placed =
            (pin_parents(covers->entries[i]->path, &pinned) && place_cover(sources, covers, i)) ||
            fail_errno(err, "cannot cover %s", covers->entries[i]->path);
    map_clear(&pinned, NULL);
    return is_placed;
}

/* Other commands' processes and terminals are out of reach then. */
static bool renew_system_mounts(struct error *err)
{
    AUTO_CLOSE int processes = mount_new("proc", NULL, MOUNT_WRITABLE);
    AUTO_CLOSE int old = mount_open(AT_FDCWD, "/proc");
    if (!mount_attach(processes, old))
        return fail_errno(err, "cannot mount the command's /proc");
    return system_guard_proc(processes, err) &&
           (system_renew_terminals() || fail_errno(err, "cannot give the command its terminals"));
}

bool inner_mounts_build(struct init_plan *plan, size_t first_own, struct view *covers,
                        struct error *err)
{
    for (size_t i = 0; i < plan->narrowed.count; i++) {
        struct narrowed_layer *layer = &plan->narrowed.layers[i];
        bool is_own = i >= first_own;
        if ((is_own && !resolve_paths(layer, err)) || !list_covers(layer, covers, err) ||
            (is_own && layer->limits_writes && !inner_writes_limit(&plan->view, layer, err)))
            return false;
        if (layer->limits_sockets)
            limit_sockets(&plan->view, layer);
    }
    /* The old working directory lies beneath what has been mounted. */
    return inner_writes_add_scratch(&plan->view, err) && place_covers(covers, err) &&
           renew_system_mounts(err) &&
           (chdir(plan->directory) == 0 || chdir("/") == 0 || fail_errno(err, "cannot enter /"));
}
