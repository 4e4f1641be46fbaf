/*
 * The new tree is put together on a stage, a tmpfs mounted on top of the old root. This process
 * keeps the old root until the pivot, so absolute paths go on naming the host's files, while
 * paths in the jail are opened below the new root's descriptor.
 */
#include "jail/linux/init/mounts.h"

#include "base/fd.h"
#include "base/path.h"
#include "jail/linux/init/covers.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/init/overlay.h"
#include "jail/linux/init/private_folder.h"
#include "jail/linux/init/shared_home.h"
#include "jail/linux/init/system_mounts.h"
#include "jail/linux/namespace_advice.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A tmpfs that ends with the jail. */
struct own_mount {
    dev_t device;
    int to_seal; /* the mount, if it becomes read-only once all is in place */
};

struct builder {
    const struct view *view;
    const char *held_folder;
    struct held_mounts *held;
    int stage, sources, root;
    int private_home, covered_layer;
    const char *home_path; /* of those two */
    struct own_mount *own;
    size_t own_count;
    struct shared_home home;
    bool needs_fallback;
    bool may_make_anywhere; /* see makes_mount_point */
};

static int new_tmpfs(struct builder *builder, const char *mode, bool sealed)
{
    AUTO_CLOSE int mount = mount_new("tmpfs", (const char *[]){"mode", mode, NULL}, MOUNT_WRITABLE);
    struct stat status;
    if (mount < 0 || fstat(mount, &status) < 0)
        return -1;
    struct own_mount *own = array_grow(builder->own, builder->own_count, sizeof *own);
    if (!own)
        return -1;
    builder->own = own;
    own += builder->own_count++;
    *own = (struct own_mount){status.st_dev, sealed ? fcntl(mount, F_DUPFD_CLOEXEC, 0) : -1};
    return sealed && own->to_seal < 0 ? -1 : fd_take(&mount);
}

static bool is_own(const struct builder *builder, int folder)
{
    struct stat status;
    if (fstat(folder, &status) < 0)
        return false;
    for (size_t i = 0; i < builder->own_count; i++)
        if (builder->own[i].device == status.st_dev)
            return true;
    if (private_folder_holds(builder->private_home, folder))
        return true;
    errno = ENOENT;
    return false;
}

/* Missing mount points are made only on the jail's own file systems, never on the host's. */
static int open_or_make(const struct builder *builder, int folder, const char *name, bool is_folder)
{
    int fd = mount_open(folder, name);
    if (fd >= 0 || errno != ENOENT || !(builder->may_make_anywhere || is_own(builder, folder)))
        return fd;
    int made = is_folder ? mkdirat(folder, name, 0755) : mknodat(folder, name, S_IFREG | 0600, 0);
    return made < 0 && errno != EEXIST ? -1 : mount_open(folder, name); /* by another launch */
}

static int open_target(const struct builder *builder, const char *path, bool is_folder)
{
    int at = mount_open(builder->root, path);
    if (at >= 0 || errno != ENOENT)
        return at;
    at = mount_open(builder->root, "/");
    struct span word;
    for (struct span rest = span_of(path); at >= 0 && span_next_word(&rest, "/", &word);) {
        char name[NAME_MAX + 1];
        text_format(name, sizeof name, "%.*s", (int)word.length, word.data);
        AUTO_CLOSE int folder = at;
        at = open_or_make(builder, folder, name, is_folder || rest.length);
    }
    return at;
}

static bool is_folder(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool attach(const struct builder *builder, int mount, const char *path)
{
    AUTO_CLOSE int target = mount < 0 ? -1 : open_target(builder, path, is_folder(mount));
    if (target < 0)
        return false;
    errno = ENOTDIR;
    return is_folder(target) == is_folder(mount) && mount_attach(mount, target);
}

static int make_layer(struct builder *builder, const struct view_entry *entry)
{
    int mount = entry->is_home ? shared_home_mount(&builder->home, entry) : overlay_new(entry);
    if (mount >= 0 || !entry->is_home)
        return mount;
    notice("cannot mount a layer over %s (%s)\n  Its content is read-only, except for cache "
           "folders; new names last for this run only.",
           entry->path, strerror(errno));
    builder->needs_fallback = true;
    return new_tmpfs(builder, "0700", false);
}

static int clone_elsewhere(const char *source)
{
    char real[PATH_MAX];
    return path_make_folders(source, 0700, &(struct error){0}) && realpath(source, real)
               ? mount_clone_path(AT_FDCWD, real, MOUNT_WRITABLE)
               : -1;
}

/* The whole layer lies under the private home, where only a later launch can reach it. */
static int make_private_home(struct builder *builder, const struct view_entry *entry)
{
    struct view_entry layer = {VIEW_LAYER, entry->path, entry->content, .is_home = true};
    builder->home_path = entry->path;
    builder->covered_layer = shared_home_mount(&builder->home, &layer);
    if (builder->covered_layer < 0)
        notice("cannot mount a layer over %s (%s), so its toolchains are read-only", entry->path,
               strerror(errno));
    else if (!attach(builder, builder->covered_layer, entry->path))
        return -1;
    if ((builder->private_home = private_folder_mount(entry)) < 0)
        return -1;
    private_folder_tidy(builder->private_home, builder->view, entry->path);
    return fcntl(builder->private_home, F_DUPFD_CLOEXEC, 0);
}

static int make_layer_part(const struct builder *builder, const struct view_entry *entry)
{
    if (builder->covered_layer >= 0)
        return mount_clone_path(builder->covered_layer,
                                path_relative_to(entry->path, builder->home_path), MOUNT_WRITABLE);
    errno = ENOENT;
    return entry->needs_layer ? -1 : mount_clone_path(AT_FDCWD, entry->path, MOUNT_READ_ONLY);
}

static int make_mount(struct builder *builder, const struct view_entry *entry)
{
    switch (entry->kind) {
    case VIEW_READ:
        if (entry->content.length)
            return mount_clone_path(AT_FDCWD, entry->content.data, MOUNT_READ_ONLY);
        return entry->is_device ? system_clone_device(entry->path)
                                : mount_clone_path(AT_FDCWD, entry->path, MOUNT_READ_ONLY);
    case VIEW_WRITE:
        return entry->content.length ? clone_elsewhere(entry->content.data)
                                     : mount_clone_path(AT_FDCWD, entry->path, MOUNT_WRITABLE);
    case VIEW_LAYER:
        return entry->is_layer_part ? make_layer_part(builder, entry) : make_layer(builder, entry);
    case VIEW_SCRATCH:
        return entry->is_private_home ? make_private_home(builder, entry)
                                      : new_tmpfs(builder, entry->content.data, !entry->path[1]);
    case VIEW_DEVICES:
    case VIEW_HIDE:
        return new_tmpfs(builder, "0755", entry->kind == VIEW_HIDE);
    case VIEW_PROCESSES:
        return mount_new("proc", NULL, MOUNT_WRITABLE);
    case VIEW_LINK:
    case VIEW_SEED:
    case VIEW_FILE:
        break;
    }
    errno = EINVAL;
    return -1;
}

static bool place_link(const struct builder *builder, const struct view_entry *entry)
{
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", entry->path);
    if (!entry->content.length || !path_to_parent(parent))
        return true;
    AUTO_CLOSE int folder = open_target(builder, parent, true);
    return folder < 0 || !is_own(builder, folder) ||
           symlinkat(entry->content.data, folder, path_basename(entry->path)) == 0 ||
           errno == EEXIST;
}

static bool place_seed(const struct builder *builder, const struct view_entry *entry)
{
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", entry->path);
    AUTO_CLOSE int folder = path_to_parent(parent) ? open_target(builder, parent, true) : -1;
    if (folder < 0 || !is_own(builder, folder))
        return entry->is_optional && mount_path_is_missing();
    return file_create(folder, path_basename(entry->path), 0644, entry->content) ||
           (errno == EEXIST && private_folder_holds(builder->private_home, folder));
}

static bool has_entries_below(const struct view *view, size_t index)
{
    const char *path = view->entries[index]->path;
    for (size_t i = index + 1; i < view->count && text_starts_with(view->entries[i]->path, path);
         i++)
        if (path_is_within(view->entries[i]->path, path))
            return true;
    return false;
}

/* What the jail does not see needs no cover. */
static bool place_cover(struct builder *builder, size_t index)
{
    const struct view_entry *entry = builder->view->entries[index];
    /* What lies below would make the folder, and the watch would then cover all of it. */
    bool has_content = has_entries_below(builder->view, index);
    AUTO_CLOSE int target = entry->stand_in_mode || has_content
                                ? open_target(builder, entry->path, has_content)
                                : mount_open(builder->root, entry->path);
    if (target < 0)
        return mount_path_is_missing();
    bool needs_room = is_folder(target) && has_content;
    AUTO_CLOSE int mount = needs_room ? make_mount(builder, entry)
                                      : covers_make(builder->sources, builder->view, index, target);
    return mount_attach(mount, target);
}

/*
 * A folder that is a mount point anywhere in the namespace cannot be renamed or removed. So the
 * pins go on a copy of the tree that a second copy then buries: in the one that the workload
 * sees, files can still be renamed across pinned folders.
 */
static bool pin_folders(const struct builder *builder, const struct view_entry *entry, int tree)
{
    AUTO_CLOSE int visible = mount_clone(tree, MOUNT_WRITABLE);
    if (visible < 0)
        return false;
    for (size_t i = entry->pins.count; i-- > 0;) { /* deepest first: a pin hides what is below */
        AUTO_CLOSE int folder = mount_open(builder->root, entry->pins.items[i]);
        if (folder < 0 ? mount_path_is_missing() : !is_folder(folder))
            continue;
        AUTO_CLOSE int pin = folder < 0 ? -1 : covers_make_empty_folder(builder->sources);
        if (!mount_attach(pin, folder))
            return false;
    }
    return mount_attach(visible, tree);
}

static bool place_mount(struct builder *builder, const struct view_entry *entry, struct error *err)
{
    AUTO_CLOSE int mount = make_mount(builder, entry);
    builder->may_make_anywhere = entry->makes_mount_point;
    bool is_attached = attach(builder, mount, entry->path);
    builder->may_make_anywhere = false;
    if (!is_attached || (entry->pins.count && !pin_folders(builder, entry, mount))) {
        if (entry->is_optional && mount_path_is_missing())
            return true;
        error_set_errno(err, "cannot mount the jail's %s", entry->path);
        if (entry->kind == VIEW_PROCESSES)
            advise_on_proc(err);
        else if (entry->is_device && errno == ENODEV)
            error_advise(err,
                         "No device can be opened on its file system, which has the option nodev.");
        else if (entry->kind == VIEW_LAYER)
            error_advise(err, "An overlay cannot span a mount below the folder, and SANDY_HOME "
                              "must be on a local file system.");
        else if (mount_path_is_missing())
            error_advise(
                err,
                "If an earlier run changed that path in its home layer: sandy-net discard --home");
        return false;
    }
    if (entry->kind == VIEW_DEVICES)
        return system_fill_dev(mount, err);
    return entry->kind != VIEW_PROCESSES || system_guard_proc(mount, err);
}

static bool place(struct builder *builder, size_t index, struct error *err)
{
    const struct view_entry *entry = builder->view->entries[index];
    if (entry->is_fallback && !builder->needs_fallback)
        return true;
    if (entry->kind == VIEW_LINK || entry->kind == VIEW_SEED)
        return (entry->kind == VIEW_LINK ? place_link : place_seed)(builder, entry) ||
               fail_errno(err, "cannot make the jail's %s", entry->path);
    if (entry->kind == VIEW_HIDE || entry->kind == VIEW_FILE)
        return place_cover(builder, index) || fail_errno(err, "cannot cover %s", entry->path);
    held_mounts_keep_beneath(builder->held, builder->view, entry, builder->root);
    return place_mount(builder, entry, err);
}

/* The root is copied before the stage exists, or the copy would contain the stage. */
static bool set_stage(struct builder *builder)
{
    const struct view_entry *root = builder->view->entries[0];
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        (builder->root = make_mount(builder, root)) < 0 ||
        (builder->stage = new_tmpfs(builder, "0755", false)) < 0)
        return false;
    AUTO_CLOSE int old_root = mount_open(AT_FDCWD, "/");
    if (!mount_attach(builder->stage, old_root) ||
        (builder->sources = open_or_make(builder, builder->stage, "sources", true)) < 0)
        return false;
    AUTO_CLOSE int target = open_or_make(builder, builder->stage, "root", true);
    return covers_write_sources(builder->sources, builder->view) &&
           mount_attach(builder->root, target);
}

/* The root cannot be buried, since the pivot would drop the copy; its pins are in plain sight. */
static bool pin_in_root(const struct builder *builder)
{
    const struct strings *pins = &builder->view->entries[0]->pins;
    for (size_t i = 0; i < pins->count; i++) {
        AUTO_CLOSE int folder = mount_open(builder->root, pins->items[i]);
        AUTO_CLOSE int pin = folder < 0 ? -1 : mount_clone(folder, MOUNT_WRITABLE);
        if (!mount_attach(pin, folder) && !mount_path_is_missing())
            return false;
    }
    return true;
}

/* Only what is in this namespace can be mounted later. The sources will go on top, and hide it. */
static bool place_held_store(struct builder *builder)
{
    if (!builder->held_folder[0])
        return true;
    builder->held->store = clone_elsewhere(builder->held_folder);
    return attach(builder, builder->held->store, COVERS_SOURCES);
}

/* pivot_root(".", ".") stacks the old root on the new one, with the stage on top of that. */
static bool enter(const struct builder *builder)
{
    AUTO_CLOSE int sources = mount_clone(builder->sources, MOUNT_READ_ONLY);
    if (!attach(builder, sources, COVERS_SOURCES))
        return false;
    for (size_t i = 0; i < builder->own_count; i++)
        if (builder->own[i].to_seal >= 0 && !mount_seal(builder->own[i].to_seal))
            return false;
    return fchdir(builder->root) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 &&
           umount2(".", MNT_DETACH) == 0 && umount2(".", MNT_DETACH) == 0;
}

static bool build(struct builder *builder, const char *directory, struct error *err)
{
    if (!set_stage(builder) || !pin_in_root(builder))
        return fail_errno(err, "cannot mount the jail's root");
    for (size_t i = 1; i < builder->view->count; i++)
        if (!place(builder, i, err))
            return false;
    if (!place_held_store(builder))
        return fail_errno(err, "cannot mount %s", builder->held_folder);
    if (!enter(builder))
        return fail_errno(err, "cannot enter the jail's root");
    return chdir(directory) == 0 || fail_errno(err, "cannot enter %s in the jail", directory);
}

bool mounts_build(const struct init_plan *plan, struct held_mounts *held, struct error *err)
{
    *held = (struct held_mounts){.store = -1, .socket = -1};
    struct builder builder = {
        &plan->view, plan->settings.held_folder, held, .stage = -1, .sources = -1, .root = -1};
    builder.home =
        (struct shared_home){plan->settings.home_turn, plan->settings.home_mount, .marks = -1};
    builder.private_home = builder.covered_layer = -1;
    mode_t user_mask = umask(0);
    bool built = build(&builder, plan->directory, err) && shared_home_offer(&builder.home, err);
    umask(user_mask);
    fd_close(&builder.stage);
    fd_close(&builder.sources);
    fd_close(&builder.root);
    fd_close(&builder.private_home);
    fd_close(&builder.covered_layer);
    for (size_t i = 0; i < builder.own_count; i++)
        fd_close(&builder.own[i].to_seal);
    free(builder.own);
    return built;
}
