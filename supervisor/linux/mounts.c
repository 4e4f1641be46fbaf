/*
 * The new tree is put together on a stage, a tmpfs mounted on top of the old root. This process
 * keeps the old root until the pivot, so absolute paths go on naming the host's files, while
 * paths in the jail are opened below the new root's descriptor.
 */
#include "supervisor/linux/mounts.h"

#include "base/fd.h"
#include "supervisor/linux/advice.h"
#include "supervisor/linux/mount_api.h"
#include "supervisor/linux/system_mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct builder {
    int stage, root;
    dev_t *own_devices; /* file systems that end with the jail */
    size_t own_count;
};

static int new_tmpfs(struct builder *builder, const char *mode)
{
    AUTO_CLOSE int mount = mount_new("tmpfs", (const char *[]){"mode", mode, NULL}, MOUNT_WRITABLE);
    struct stat status;
    if (mount < 0 || fstat(mount, &status) < 0)
        return -1;
    dev_t *devices = array_grow(builder->own_devices, builder->own_count, sizeof *devices);
    if (!devices)
        return -1;
    builder->own_devices = devices;
    devices[builder->own_count++] = status.st_dev;
    return fd_take(&mount);
}

static bool is_own(const struct builder *builder, int folder)
{
    struct stat status;
    if (fstat(folder, &status) < 0)
        return false;
    for (size_t i = 0; i < builder->own_count; i++)
        if (builder->own_devices[i] == status.st_dev)
            return true;
    errno = ENOENT;
    return false;
}

/* Missing mount points are made only on the jail's own file systems, never on the host's. */
static int open_or_make(const struct builder *builder, int folder, const char *name, bool is_folder)
{
    int fd = mount_open(folder, name);
    if (fd >= 0 || errno != ENOENT || !is_own(builder, folder))
        return fd;
    int made = is_folder ? mkdirat(folder, name, 0755) : mknodat(folder, name, S_IFREG | 0600, 0);
    return made < 0 ? -1 : mount_open(folder, name);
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

static int new_file(const struct builder *builder, const struct view_entry *entry)
{
    char name[32];
    text_format(name, sizeof name, "%zu", entry->order);
    AUTO_CLOSE int fd = openat(builder->stage, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0 || !fd_write_all(fd, entry->content.data, entry->content.length))
        return -1;
    return mount_clone(fd, MOUNT_READ_ONLY);
}

static int make_mount(struct builder *builder, const struct view_entry *entry)
{
    switch (entry->kind) {
    case VIEW_READ:
        return mount_clone_path(AT_FDCWD, entry->path, MOUNT_READ_ONLY);
    case VIEW_WRITE:
        return mount_clone_path(AT_FDCWD, entry->path, MOUNT_WRITABLE);
    case VIEW_SCRATCH:
        return new_tmpfs(builder, "1777");
    case VIEW_FILE:
        return new_file(builder, entry);
    case VIEW_DEVICES:
        return new_tmpfs(builder, "0755");
    case VIEW_PROCESSES:
        return mount_new("proc", NULL, MOUNT_WRITABLE);
    }
    errno = EINVAL;
    return -1;
}

static bool attach(const struct builder *builder, int mount, const char *path)
{
    struct stat status;
    if (mount < 0 || fstat(mount, &status) < 0)
        return false;
    AUTO_CLOSE int target = open_target(builder, path, S_ISDIR(status.st_mode));
    return mount_attach(mount, target);
}

static bool place(struct builder *builder, const struct view_entry *entry, struct error *err)
{
    AUTO_CLOSE int mount = make_mount(builder, entry);
    if (!attach(builder, mount, entry->path)) {
        error_set_errno(err, "cannot mount the jail's %s", entry->path);
        if (entry->kind == VIEW_PROCESSES)
            advise_on_proc(err);
        return false;
    }
    if (entry->kind == VIEW_DEVICES)
        return system_fill_dev(mount, err);
    return entry->kind != VIEW_PROCESSES || system_guard_proc(mount, err);
}

/* The root is copied before the stage exists, or the copy would contain the stage. */
static bool set_stage(struct builder *builder, const struct view_entry *root)
{
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        (builder->root = make_mount(builder, root)) < 0 ||
        (builder->stage = new_tmpfs(builder, "0755")) < 0)
        return false;
    AUTO_CLOSE int old_root = mount_open(AT_FDCWD, "/");
    if (!mount_attach(builder->stage, old_root))
        return false;
    AUTO_CLOSE int target = open_or_make(builder, builder->stage, "root", true);
    return mount_attach(builder->root, target);
}

/* pivot_root(".", ".") stacks the old root on the new one, with the stage on top of that. */
static bool enter(const struct builder *builder)
{
    return fchdir(builder->root) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 &&
           umount2(".", MNT_DETACH) == 0 && umount2(".", MNT_DETACH) == 0;
}

static bool build(struct builder *builder, const struct plan *plan, struct error *err)
{
    const struct view *view = &plan->view;
    if (!set_stage(builder, &view->entries[0]))
        return fail_errno(err, "cannot mount the jail's root");
    for (size_t i = 1; i < view->count; i++)
        if (!place(builder, &view->entries[i], err))
            return false;
    if (!enter(builder))
        return fail_errno(err, "cannot enter the jail's root");
    if (chdir(plan->workspace) < 0)
        return fail_errno(err, "cannot enter %s in the jail", plan->workspace);
    return true;
}

bool mounts_build(const struct plan *plan, struct error *err)
{
    struct builder builder = {.stage = -1, .root = -1};
    mode_t user_mask = umask(0);
    bool built = build(&builder, plan, err);
    umask(user_mask);
    fd_close(&builder.stage);
    fd_close(&builder.root);
    free(builder.own_devices);
    return built;
}
