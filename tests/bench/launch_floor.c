/*
 * launch_floor LAYER COMMAND...: only the kernel's part of a launch, done with init's own
 * functions. There are no settings, no protected files, no log, no proxy and no file guard, and
 * nothing is started but the command. LAYER holds the empty folders `upper` and `work`.
 */
#include "base/fd.h"
#include "jail/linux/init/capture.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/init/overlay.h"
#include "jail/linux/init/system_mounts.h"
#include "jail/linux/init_start.h"

#include <err.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void check(bool has_worked, const char *what)
{
    if (!has_worked)
        err(EXIT_FAILURE, "%s", what);
}

static void map_id(const char *file, unsigned id)
{
    char line[48];
    check(text_format(line, sizeof line, "%u %u 1", id, id) && file_write(AT_FDCWD, file, line),
          file);
}

/* The command does not enter it, which costs next to nothing. */
static void *make_network(void *unused)
{
    check(unshare(CLONE_NEWNET) == 0 && capture_route(IP_VERSION_4) &&
              capture_route(IP_VERSION_6) && capture_divert(1),
          "network");
    return unused;
}

static int make_mount(const struct view_entry *entry)
{
    if (entry->kind == VIEW_WRITE)
        return mount_clone_path(AT_FDCWD, entry->path, MOUNT_WRITABLE);
    if (entry->kind == VIEW_LAYER)
        return overlay_new(entry);
    return mount_new(entry->kind == VIEW_PROCESSES ? "proc" : "tmpfs", NULL, MOUNT_WRITABLE);
}

static void enter_view(const struct view *view)
{
    check(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "private mounts");
    int root = mount_clone_path(AT_FDCWD, "/", MOUNT_READ_ONLY);
    check(mount_attach(root, mount_open(AT_FDCWD, "/")), "/");
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        int made = make_mount(entry);
        check(mount_attach(made, mount_open(root, entry->path)) &&
                  (entry->kind != VIEW_DEVICES || system_fill_dev(made, &(struct error){0})),
              entry->path);
    }
    check(fchdir(root) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 &&
              umount2(".", MNT_DETACH) == 0,
          "pivot");
}

static _Noreturn void run_command(const char *layer, char **command)
{
    char directory[PATH_MAX];
    const char *home = getenv("HOME");
    check(home && getcwd(directory, sizeof directory), "home and directory");
    struct view_entry *entries[] = {
        &(struct view_entry){VIEW_LAYER, home, span_of(layer), .is_home = true},
        &(struct view_entry){VIEW_WRITE, .path = directory},
        &(struct view_entry){VIEW_DEVICES, .path = "/dev"},
        &(struct view_entry){VIEW_PROCESSES, .path = "/proc"},
        &(struct view_entry){VIEW_SCRATCH, .path = "/run"},
        &(struct view_entry){VIEW_SCRATCH, .path = "/tmp"},
        &(struct view_entry){VIEW_SCRATCH, .path = "/var/tmp"},
    };
    struct view view = {.entries = entries, .count = COUNT_OF(entries)};
    pthread_t network;
    struct error ignored;
    check(pthread_create(&network, NULL, make_network, NULL) == 0, "thread");
    enter_view(&view);
    check(confine_self(&view, false, false, &ignored) && confine_drop_capabilities(&ignored) &&
              confine_forbid_namespaces(),
          "confinement");
    pthread_join(network, NULL);
    execvp(command[0], command);
    err(EXIT_FAILURE, "%s", command[0]);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(EXIT_FAILURE, "usage: launch_floor LAYER COMMAND...");
    uid_t user = geteuid();
    gid_t group = getegid();
    pid_t child =
        (pid_t)syscall(SYS_clone, (unsigned long)JAIL_NAMESPACES | SIGCHLD, NULL, NULL, NULL, NULL);
    if (child == 0) {
        map_id("/proc/self/uid_map", user);
        check(file_write(AT_FDCWD, "/proc/self/setgroups", "deny"), "setgroups");
        map_id("/proc/self/gid_map", group);
        run_command(argv[1], argv + 2);
    }
    int status = 0;
    check(child > 0 && waitpid(child, &status, 0) == child, "namespaces");
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
