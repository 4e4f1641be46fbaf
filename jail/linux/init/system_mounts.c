#include "jail/linux/init/system_mounts.h"

#include "base/fd.h"
#include "base/path.h"
#include "jail/linux/init/mount_api.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Read-only stops chmod on the host's node; a device can be written all the same. */
static bool bind_device(int dev, const char *name, const char *source)
{
    if (mknodat(dev, name, S_IFREG | 0600, 0) < 0)
        return false;
    AUTO_CLOSE int target = mount_open(dev, name);
    AUTO_CLOSE int mount = mount_clone_path(AT_FDCWD, source, MOUNT_READ_ONLY | MOUNT_WITH_DEVICES);
    return mount_attach(mount, target);
}

int system_clone_device(const char *path)
{
    AUTO_CLOSE int mount = mount_clone_path(AT_FDCWD, path, MOUNT_READ_ONLY | MOUNT_WITH_DEVICES);
    struct statvfs system;
    if (mount < 0 || fstatvfs(mount, &system) < 0)
        return -1;
    errno = ENODEV;
    return system.f_flag & ST_NODEV ? -1 : fd_take(&mount);
}

/* ttyname looks for the terminal by its inode, so it needs some name in the jail. */
static bool bind_terminal(int dev)
{
    char path[PATH_MAX];
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (ttyname_r(fd, path, sizeof path) == 0 && strcmp(path, "/dev/tty") != 0)
            return bind_device(dev, "console", path);
    return true;
}

static bool mount_terminals(int dev)
{
    static const char *const options[] = {"ptmxmode", "0666", "mode", "0620", NULL};
    AUTO_CLOSE int target = mount_open(dev, "pts");
    AUTO_CLOSE int mount = mount_new("devpts", options, MOUNT_WITH_DEVICES);
    return mount_attach(mount, target);
}

bool system_renew_terminals(void)
{
    AUTO_CLOSE int dev = mount_open(AT_FDCWD, "/dev");
    AUTO_CLOSE int console = mount_open(dev, "console");
    if (console < 0)
        return errno == ENOENT && mount_terminals(dev);
    AUTO_CLOSE int nothing = mount_clone_path(dev, "null", MOUNT_READ_ONLY | MOUNT_WITH_DEVICES);
    return mount_attach(nothing, console) && mount_terminals(dev);
}

bool system_fill_dev(int dev, struct error *err)
{
    static const char *const devices[] = {
        "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty",
    };
    static const char *const links[][2] = {
        {"fd", "/proc/self/fd"},       {"stdin", "/proc/self/fd/0"}, {"stdout", "/proc/self/fd/1"},
        {"stderr", "/proc/self/fd/2"}, {"ptmx", "pts/ptmx"},
    };
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (!bind_device(dev, path_basename(devices[i]), devices[i]))
            return fail_errno(err, "cannot give the jail %s", devices[i]);
    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (symlinkat(links[i][1], dev, links[i][0]) < 0)
            return fail_errno(err, "cannot make the jail's /dev/%s", links[i][0]);
    if (!bind_terminal(dev) || mkdirat(dev, "pts", 0755) < 0 || !mount_terminals(dev))
        return fail_errno(err, "cannot give the jail its terminals");
    return true;
}

static bool cover_read_only(int proc, const char *name)
{
    AUTO_CLOSE int target = mount_open(proc, name);
    AUTO_CLOSE int mount = target < 0 ? -1 : mount_clone(target, MOUNT_READ_ONLY);
    return mount_attach(mount, target);
}

/*
 * The kernel's own files in /proc check only the owner, not capabilities. So a workload that is
 * root could set core_pattern, and would be out.
 */
bool system_guard_proc(int proc, struct error *err)
{
    struct stat status;
    if (fstatat(proc, "version", &status, 0) < 0)
        return fail_errno(err, "cannot examine the jail's /proc");
    if (status.st_uid != geteuid())
        return true;

    struct dirent **entries;
    int count = scandirat(proc, ".", &entries, NULL, NULL);
    if (count < 0)
        return fail_errno(err, "cannot list the jail's /proc");
    bool covered = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (covered && isalpha((unsigned char)name[0]) && entries[i]->d_type != DT_LNK &&
            !cover_read_only(proc, name))
            covered = fail_errno(err, "cannot make /proc/%s read-only", name);
        free(entries[i]);
    }
    free(entries);
    return covered;
}
