#include "jail/linux/init/program_barrier.h"

#include "base/fd.h"
#include "files/programs/allowed.h"
#include "files/programs/start.h"
#include "jail/linux/filter.h"
#include "jail/linux/init/covers.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/landlock.h"

#include <errno.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#include "seccomp_filters.h"

static bool write_copy(int folder, const char *path, const struct stat *status, bool is_loader)
{
    AUTO_CLOSE int original = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int copy = openat(folder, "copy", O_RDWR | O_CREAT | O_CLOEXEC, 0700);
    if (original < 0 || copy < 0)
        return false;
    ssize_t length;
    while ((length = sendfile(copy, original, NULL, INT32_MAX / 2)) > 0)
        continue;
    return length == 0 && (!is_loader || program_start_disable(copy)) &&
           fchmod(copy, status->st_mode & ACCESSPERMS) == 0 &&
           futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
}

/* Before Linux 6.15, only what is attached somewhere can be cloned. */
static int mount_of_copy(const char *path, const struct stat *status, bool is_loader)
{
    AUTO_CLOSE int folder = mount_new("tmpfs", NULL, MOUNT_WRITABLE);
    AUTO_CLOSE int place = mount_open(AT_FDCWD, COVERS_SOURCES);
    if (folder < 0 || !write_copy(folder, path, status, is_loader) || !mount_attach(folder, place))
        return -1;
    AUTO_CLOSE int mount = mount_clone_path(folder, "copy", MOUNT_READ_ONLY);
    return umount2(COVERS_SOURCES, MNT_DETACH) == 0 ? fd_take(&mount) : -1;
}

/* A read-only mount does not keep a file from being written by another of its names. */
static bool has_writable_link(const struct stat *status)
{
    return status->st_nlink > 1 &&
           (status->st_uid == geteuid() || status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool is_disabled_loader(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return program_start_is_disabled(fd);
}

static bool protect(const struct allowed_program *program)
{
    AUTO_CLOSE int file = mount_open(AT_FDCWD, program->path);
    struct stat status;
    struct statvfs system;
    if (file < 0 || fstat(file, &status) < 0 || fstatvfs(file, &system) < 0)
        return false;
    bool is_loader = program->role == PROGRAM_LOADER && !is_disabled_loader(program->path);
    bool needs_copy = is_loader || has_writable_link(&status);
    if (!needs_copy && system.f_flag & ST_RDONLY)
        return true;
    AUTO_CLOSE int cover = needs_copy ? mount_of_copy(program->path, &status, is_loader)
                                      : mount_clone(file, MOUNT_READ_ONLY);
    return mount_attach(cover, file);
}

static bool allow(const struct landlock *rules, const char *path, uint64_t rights)
{
    AUTO_CLOSE int fd = mount_open(AT_FDCWD, path);
    return fd >= 0 && landlock_allow(rules, fd, rights);
}

/* Every ruleset forbids moves between folders, unless it allows them. */
static bool add_ruleset(struct program_barrier *barrier, const struct allowed_programs *allowed,
                        struct error *err)
{
    if (barrier->count == MOST_PROGRAM_LISTS)
        return fail(err, "--allow-command: at most %d lists can apply to a command",
                    MOST_PROGRAM_LISTS);
    struct landlock rules;
    if (!landlock_begin(&rules, ACCESS_EXECUTE | ACCESS_MOVE, 0) ||
        !allow(&rules, "/", ACCESS_MOVE))
        return fail_errno(err, "--allow-command: cannot make the Landlock rules");
    barrier->rulesets[barrier->count++] = rules.ruleset;
    for (size_t i = 0; i < allowed->count; i++)
        if (!allow(&rules, allowed->each[i].path, ACCESS_EXECUTE))
            return fail_errno(err, "--allow-command: cannot allow %s", allowed->each[i].path);
    return true;
}

static bool add_list(struct program_barrier *barrier, const struct command_rules *rules,
                     const struct program_tree *tree, struct error *err)
{
    AUTO_ALLOWED_PROGRAMS struct allowed_programs allowed = {0};
    if (!allowed_programs_find(&allowed, tree, rules))
        return fail_memory(err);
    for (size_t i = 0; i < allowed.count; i++)
        if (!allowed_program_is_folder(&allowed.each[i]) && !protect(&allowed.each[i]))
            return fail_errno(err, "--allow-command: cannot protect %s", allowed.each[i].path);
    return add_ruleset(barrier, &allowed, err);
}

bool program_barrier_add(struct program_barrier *barrier, const struct command_sets *sets,
                         const struct command_search *search, const struct view *view,
                         struct error *err)
{
    if (!command_sets_list_programs(sets))
        return true;
    if (landlock_version() < LANDLOCK_WITH_RENAMES)
        return fail(err, "--allow-command is not available without Landlock, from Linux 5.19 on");
    AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
    if (root < 0)
        return fail_errno(err, "--allow-command: cannot open the jail's root");
    struct program_tree tree = {root, view, search};
    for (size_t i = 0; i < sets->count; i++)
        if (sets->each[i].lists_programs && !add_list(barrier, &sets->each[i], &tree, err))
            return false;
    return true;
}

bool program_barrier_enforce(const struct program_barrier *barrier, struct error *err)
{
    for (size_t i = 0; i < barrier->count; i++)
        if (!landlock_enforce(&(struct landlock){.ruleset = barrier->rulesets[i]}))
            return fail_errno(err, "--allow-command: cannot apply the list");
    return !barrier->count || FILTER_LOAD(no_memory_program_filter, 0) == 0 ||
           fail_errno(err, "--allow-command: cannot load the seccomp filter");
}
