#include "jail/linux/cgroup.h"

#include "base/fd.h"
#include "base/folder.h"
#include "conf/values.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define GROUP_PREFIX "sandy-net-"

/* This process's group: in the v2 tree if `controller` is "", else in that controller's v1 tree. */
static bool find_own(const char *controller, char *path)
{
    AUTO_BUFFER struct buffer content = {0};
    struct span line;
    bool readable = file_read(AT_FDCWD, "/proc/self/cgroup", &content);
    for (struct span rest = buffer_span(&content);
         readable && span_next_word(&rest, "\n", &line);) {
        char controllers[128];
        line = span_from(line, span_find(line, ":") + 1);
        text_format(controllers, sizeof controllers, "%.*s", (int)span_find(line, ":"), line.data);
        line = span_from(line, strlen(controllers) + 1);
        if (*controller ? value_lists(controllers, controller) : !controllers[0])
            return text_format(path, PATH_MAX, CGROUP_ROOT "%s%s%.*s", *controller ? "/" : "",
                               controller, (int)line.length, line.data);
    }
    return false;
}

static bool find_word(const char *folder, const char *file, const char *word,
                      uint64_t *number_after)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    struct span next;
    bool readable = path_join(path, folder, file) && file_read(AT_FDCWD, path, &content);
    for (struct span rest = buffer_span(&content); readable && span_next_word(&rest, " \n", &next);)
        if (span_equals(next, word))
            return !number_after || (span_next_word(&rest, " \n", &next) &&
                                     span_to_number(next, UINT64_MAX, number_after));
    return false;
}

static bool write_in(const char *folder, const char *file, const char *value)
{
    char path[PATH_MAX];
    return path_join(path, folder, file) && file_write(AT_FDCWD, path, value);
}

/* A supervisor that was killed leaves its empty group behind. */
static void remove_abandoned(const char *parent)
{
    AUTO_FOLDER DIR *folder = folder_open(AT_FDCWD, parent);
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        uint64_t pid;
        if (text_starts_with(entry.name, GROUP_PREFIX) &&
            span_to_number(span_of(entry.name + strlen(GROUP_PREFIX)), INT32_MAX, &pid) &&
            kill((pid_t)pid, 0) < 0 && errno == ESRCH)
            unlinkat(dirfd(folder), entry.name, AT_REMOVEDIR);
    }
}

static bool make_in(const char *parent, struct cgroup *group)
{
    remove_abandoned(parent);
    return text_format(group->path, sizeof group->path, "%s/" GROUP_PREFIX "%d", parent,
                       getpid()) &&
           (mkdir(group->path, 0755) == 0 || (errno == EEXIST && access(group->path, W_OK) == 0));
}

/*
 * A v2 group can hand controllers down only while it holds no process itself, so the supervisor
 * moves to a leaf. The jail's group always lies below the original one, whose limits still hold.
 */
static bool make_v2(const char *controller, struct cgroup *group)
{
    static const char leaf_name[] = "sandy-net-supervisor";
    char own[PATH_MAX];
    char leaf[PATH_MAX];
    char enable[32];
    if (!find_own("", own) || (!strcmp(path_basename(own), leaf_name) && !path_to_parent(own)) ||
        !find_word(own, "cgroup.controllers", controller, NULL) || !path_join(leaf, own, leaf_name))
        return false;
    text_format(enable, sizeof enable, "+%s", controller);
    if (write_in(own, "cgroup.subtree_control", enable) && make_in(own, group))
        return true;
    if (mkdir(leaf, 0755) < 0)
        return false;
    if (write_in(leaf, "cgroup.procs", "0") && write_in(own, "cgroup.subtree_control", enable))
        return make_in(own, group);
    write_in(own, "cgroup.procs", "0");
    rmdir(leaf);
    return false;
}

/* Asks the user's systemd to move this process into a delegated scope, and waits for that. */
static bool enter_systemd_scope(void)
{
    char pid[16];
    char unit[48];
    char own[PATH_MAX];
    text_format(pid, sizeof pid, "%d", getpid());
    text_format(unit, sizeof unit, GROUP_PREFIX "%s.scope", pid);
    if (access(CGROUP_ROOT "/cgroup.controllers", F_OK) < 0 || !getenv("XDG_RUNTIME_DIR") ||
        !find_own("", own) || strstr(own, unit))
        return false;
    const char *command[] = {"/usr/bin/busctl",
                             "--user",
                             "--quiet",
                             "--timeout=2",
                             "call",
                             "org.freedesktop.systemd1",
                             "/org/freedesktop/systemd1",
                             "org.freedesktop.systemd1.Manager",
                             "StartTransientUnit",
                             "ssa(sv)a(sa(sv))",
                             unit,
                             "fail",
                             "2",
                             "PIDs",
                             "au",
                             "1",
                             pid,
                             "Delegate",
                             "b",
                             "true",
                             "0",
                             NULL};
    pid_t child;
    int status = -1;
    if (posix_spawn(&child, command[0], NULL, NULL, (char **)command, environ) == 0)
        waitpid(child, &status, 0);
    for (int tries = 0; status == 0 && tries < 500; tries++, usleep(2000))
        if (find_own("", own) && strstr(own, unit))
            return true;
    return false;
}

bool cgroup_make(const char *controller, struct cgroup *group)
{
    char own[PATH_MAX];
    group->is_v2 =
        make_v2(controller, group) || (enter_systemd_scope() && make_v2(controller, group));
    if (group->is_v2 || (find_own(controller, own) && make_in(own, group)))
        return true;
    group->path[0] = '\0';
    return false;
}

bool cgroup_set(const struct cgroup *group, const char *file, const char *value)
{
    return write_in(group->path, file, value);
}

uint64_t cgroup_count(const struct cgroup *group, const char *file, const char *key)
{
    uint64_t count = 0;
    return group->path[0] && find_word(group->path, file, key, &count) ? count : 0;
}
