#include "jail/container/mounts.h"

#include "base/fd.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_MOUNTS = 2000 /* each is an argument of the client, and costs the engine milliseconds */
};

struct builder {
    struct container_setup *setup;
    const char *run_folder;
    size_t made;       /* files and folders in there, which have their number as their name */
    struct map placed; /* each mount's source by its target */
};

/* What lies around a path in the container. */
struct place {
    enum {
        IN_IMAGE,
        IN_HOST_FOLDER,
        IN_OWN_FOLDER,
    } holder;
    char outside[PATH_MAX]; /* the same place as the supervisor sees it, unless it is the image's */
};

static bool locate(const struct builder *builder, const char *path, struct place *place)
{
    char folder[PATH_MAX];
    const char *source = NULL;
    text_format(folder, sizeof folder, "%s", path);
    while (!source && path_to_parent(folder))
        source = map_get(&builder->placed, span_of(folder));
    place->holder = !source                                       ? IN_IMAGE
                    : path_is_within(source, builder->run_folder) ? IN_OWN_FOLDER
                                                                  : IN_HOST_FOLDER;
    return !source || path_join(place->outside, source, path_relative_to(path, folder));
}

static bool make_parents(const char *path)
{
    char parent[PATH_MAX];
    struct error err = {0};
    text_format(parent, sizeof parent, "%s", path);
    bool are_made = path_to_parent(parent) && path_make_folders(parent, 0755, &err);
    errno = err.code;
    return are_made;
}

/* The engine would make it too, but as root, and also in the user's own folders. */
static bool make_mount_point(const struct place *place, bool is_folder, bool may_make_anywhere)
{
    if (place->holder == IN_IMAGE)
        return true;
    AUTO_CLOSE int present = mount_open(AT_FDCWD, place->outside);
    if (present >= 0 || errno != ENOENT || !(place->holder == IN_OWN_FOLDER || may_make_anywhere))
        return present >= 0;
    return make_parents(place->outside) &&
           (is_folder ? mkdir(place->outside, 0755) == 0
                      : file_create(AT_FDCWD, place->outside, 0600, span_of("")));
}

static bool examine(const char *path, struct stat *status)
{
    AUTO_CLOSE int fd = mount_open(AT_FDCWD, path);
    return fd >= 0 && fstat(fd, status) == 0;
}

/* An engine would mount on what the link leads to, and leave the link itself to be replaced. */
static bool refuse_link(const struct view_entry *entry, struct error *err)
{
    error_set(err, "%s is a %s symlink, which a container cannot keep in place", entry->path,
              entry->is_protected ? "protected" : "covered");
    return fail_advising(err, "Put a copy in its place%s.",
                         entry->is_protected ? ", or give it up with --unprotect" : "");
}

static bool bind(struct builder *builder, const struct view_entry *entry, const char *source,
                 bool is_read_only, struct error *err)
{
    struct container_setup *setup = builder->setup;
    struct place place;
    struct stat status;
    if (setup->mount_count == MOST_MOUNTS)
        return fail(err, "a container can have at most %d granted, protected and hidden paths",
                    MOST_MOUNTS);
    bool is_there = examine(source, &status);
    if (is_there && S_ISLNK(status.st_mode))
        return refuse_link(entry, err);
    if (!is_there || !locate(builder, entry->path, &place) ||
        !make_mount_point(&place, S_ISDIR(status.st_mode), entry->makes_mount_point))
        return (entry->is_optional && mount_path_is_missing()) ||
               fail_errno(err, "cannot mount the container's %s", entry->path);
    struct mount_facts facts = {status.st_dev, status.st_ino, is_read_only,
                                place.holder == IN_IMAGE && entry->kind == VIEW_FILE};
    return (setup_add_mount(setup, source, entry->path, facts) &&
            map_add(&builder->placed, span_of(entry->path),
                    setup->mounts[setup->mount_count - 1].source)) ||
           fail_memory(err);
}

/* With the whole mode, whatever the umask. */
static bool bind_own(struct builder *builder, const struct view_entry *entry, mode_t mode,
                     bool is_read_only, struct error *err)
{
    char source[PATH_MAX];
    bool is_made =
        text_format(source, sizeof source, "%s/%zu", builder->run_folder, builder->made++) &&
        (S_ISDIR(mode) ? mkdir(source, 0700) == 0
                       : file_create(AT_FDCWD, source, 0600, entry->content)) &&
        chmod(source, mode & ALLPERMS) == 0;
    return is_made ? bind(builder, entry, source, is_read_only, err)
                   : fail_errno(err, "cannot make the container's %s", entry->path);
}

static bool has_entries_below(const struct view *view, const char *path)
{
    for (size_t i = 0; i < view->count; i++)
        if (path_is_within(view->entries[i]->path, path) &&
            strcmp(view->entries[i]->path, path) != 0)
            return true;
    return false;
}

/* Only the host's files need hiding. Of those that are absent, init's cover_watch takes care. */
static bool place_cover(struct builder *builder, const struct view *view,
                        const struct view_entry *entry, struct error *err)
{
    struct place place;
    struct stat status = {.st_mode = S_IFREG};
    bool has_content = entry->kind == VIEW_FILE || entry->stand_in_mode;
    if (!locate(builder, entry->path, &place) ||
        (place.holder == IN_HOST_FOLDER && !examine(place.outside, &status)))
        return mount_path_is_missing() || errno == EACCES ||
               fail_errno(err, "cannot cover %s", entry->path);
    if (S_ISLNK(status.st_mode))
        return refuse_link(entry, err);
    if (place.holder != IN_HOST_FOLDER && !has_content) {
        if (place.holder == IN_IMAGE || !has_entries_below(view, entry->path))
            return true;
        status.st_mode = S_IFDIR;
    }
    if (S_ISDIR(status.st_mode))
        return bind_own(builder, entry, S_IFDIR | 0755, true, err);
    return bind_own(builder, entry, S_IFREG | 0644 | entry->stand_in_mode, !entry->takes_writes,
                    err);
}

static bool place_link_or_seed(const struct builder *builder, const struct view_entry *entry,
                               struct error *err)
{
    struct place place;
    if (!locate(builder, entry->path, &place) || place.holder != IN_OWN_FOLDER ||
        (entry->kind == VIEW_LINK && !entry->content.length))
        return true;
    bool is_made =
        make_parents(place.outside) &&
        (entry->kind == VIEW_LINK ? symlink(entry->content.data, place.outside) == 0
                                  : file_create(AT_FDCWD, place.outside, 0644, entry->content));
    return is_made || errno == EEXIST ||
           fail_errno(err, "cannot make the container's %s", entry->path);
}

/* A mount point cannot be renamed or removed. */
static bool pin_folder(struct builder *builder, const char *path, struct error *err)
{
    struct stat status;
    if (!examine(path, &status))
        return mount_path_is_missing() || fail_errno(err, "cannot mount the container's %s", path);
    return !S_ISDIR(status.st_mode) ||
           bind(builder, &(struct view_entry){.kind = VIEW_WRITE, .path = path}, path, false, err);
}

static bool place_host_tree(struct builder *builder, const struct view_entry *entry,
                            struct error *err)
{
    char real[PATH_MAX];
    const char *elsewhere = entry->content.length ? entry->content.data : NULL;
    if (elsewhere && entry->kind == VIEW_WRITE && !path_make_folders(elsewhere, 0700, err))
        return false;
    const char *source = !elsewhere ? entry->path : realpath(elsewhere, real) ? real : elsewhere;
    if (!bind(builder, entry, source, entry->kind == VIEW_READ, err))
        return false;
    for (size_t i = 0; i < entry->pins.count; i++)
        if (!pin_folder(builder, entry->pins.items[i], err))
            return false;
    return true;
}

static bool place(struct builder *builder, const struct view *view, const struct view_entry *entry,
                  struct error *err)
{
    switch (entry->kind) {
    case VIEW_DEVICES:
    case VIEW_PROCESSES:
        return true; /* the engine's */
    case VIEW_SCRATCH:
        return !strcmp(entry->path, "/dev/shm") ||
               bind_own(builder, &(struct view_entry){.kind = VIEW_SCRATCH, .path = entry->path},
                        S_IFDIR | (mode_t)strtoul(entry->content.data, NULL, 8), false, err);
    case VIEW_LINK:
    case VIEW_SEED:
        return place_link_or_seed(builder, entry, err);
    case VIEW_HIDE:
    case VIEW_FILE:
        return place_cover(builder, view, entry, err);
    case VIEW_READ:
    case VIEW_WRITE:
        return place_host_tree(builder, entry, err);
    case VIEW_LAYER:
        break;
    }
    return fail(err, "a container cannot have a layer over %s", entry->path);
}

bool container_mounts_prepare(struct container_setup *setup, const struct view *view,
                              const char *run_folder, const char *entry_folder, struct error *err)
{
    struct builder builder = {.setup = setup, .run_folder = run_folder};
    bool is_placed = view->entries[0]->kind == VIEW_SCRATCH ||
                     fail(err, "a container cannot be granted /, which is its image");
    for (size_t i = 1; is_placed && i < view->count; i++)
        is_placed = view->entries[i]->is_fallback || place(&builder, view, view->entries[i], err);
    struct view_entry entry = {.kind = VIEW_READ, .path = CONTAINER_ENTRY_FOLDER};
    is_placed = is_placed && bind(&builder, &entry, entry_folder, true, err);
    map_clear(&builder.placed, NULL);
    return is_placed;
}
