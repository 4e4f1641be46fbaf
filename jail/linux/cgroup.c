#include "jail/linux/cgroup.h"

#include "base/child.h"
#include "base/fd.h"
#include "base/folder.h"
#include "conf/values.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define GROUP_PREFIX "sandy-net-"
#define LEAF_NAME GROUP_PREFIX "supervisor"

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

static bool is_only_member(const char *group)
{
    char path[PATH_MAX];
    char self[16];
    AUTO_BUFFER struct buffer members = {0};
    text_format(self, sizeof self, "%d\n", getpid());
    return path_join(path, group, "cgroup.procs") && file_read(AT_FDCWD, path, &members) &&
           span_equals(buffer_span(&members), self);
}

/*
 * Only the root of the v2 tree can both hold processes and hand controllers down. In any other
 * group the kernel lets "cpu" and "pids" be enabled, but its children then refuse every process.
 */
static bool find_parent_v2(char *path)
{
    char type[PATH_MAX];
    if (!find_own("", path))
        return false;
    if (!strcmp(path_basename(path), LEAF_NAME))
        return path_to_parent(path);
    return path_join(type, path, "cgroup.type") && access(type, F_OK) < 0 &&
           access(path, W_OK) == 0;
}

/* Empties this process's group. The jail's group will lie below it, so its limits still hold. */
static bool make_parent_v2(void)
{
    char path[PATH_MAX];
    if (find_parent_v2(path))
        return true;
    return find_own("", path) && is_only_member(path) && path_append(path, LEAF_NAME) &&
           (mkdir(path, 0755) == 0 || errno == EEXIST) && write_in(path, "cgroup.procs", "0");
}

static bool make_v2(const char *controller, struct cgroup *group)
{
    char parent[PATH_MAX];
    char enable[32];
    text_format(enable, sizeof enable, "+%s", controller);
    return find_parent_v2(parent) && write_in(parent, "cgroup.subtree_control", enable) &&
           make_in(parent, group);
}

/*
 * busctl runs outside the jail, and $PATH often names folders of a project, where an earlier
 * workload could have put a program or a symlink. So it must be one that this user cannot change.
 */
static const char *find_busctl(char *real)
{
    char found[PATH_MAX];
    struct stat status;
    bool is_safe = path_find_program("busctl", found) && realpath(found, real) &&
                   !strcmp(path_basename(real), "busctl") && stat(real, &status) == 0 &&
                   status.st_uid != geteuid() && access(real, W_OK) < 0;
    return is_safe ? real : "/usr/bin/busctl";
}

/* Runs busctl on the user's systemd, and appends what it prints to `answer`. */
static bool ask_systemd(const char *verb, const char *const *arguments, struct buffer *answer)
{
    char busctl[PATH_MAX];
    const char *command[32] = {find_busctl(busctl), "--user", "--timeout=2", verb,
                               "org.freedesktop.systemd1"};
    for (size_t i = 5; *arguments && i < COUNT_OF(command) - 1; i++)
        command[i] = *arguments++;
    struct child child;
    if (!getenv("XDG_RUNTIME_DIR") || !child_fork(&child))
        return false;
    if (child.pid == 0) {
        dup2(child.pipe, STDOUT_FILENO);
        execv(command[0], (char **)command);
        _exit(1);
    }
    bool has_answer = fd_read_all(child.pipe, answer);
    return child_finish(&child) && has_answer;
}

/*
 * The user can write to the group of each of their units. But unless it is delegated, systemd
 * switches its controllers off at the next reload, and the jail's limits go with them.
 */
static bool is_undelegated_unit(const char *group)
{
    const char *arguments[] = {"/org/freedesktop/systemd1/unit/self",
                               text_ends_with(group, ".scope") ? "org.freedesktop.systemd1.Scope"
                                                               : "org.freedesktop.systemd1.Service",
                               "Delegate", NULL};
    AUTO_BUFFER struct buffer answer = {0};
    return strstr(group, "/user@") && ask_systemd("get-property", arguments, &answer) &&
           span_equals(buffer_span(&answer), "b false\n");
}

/* Asks the user's systemd to move this process into a delegated scope, and waits for that. */
static void enter_systemd_scope(void)
{
    char pid[16];
    char unit[48];
    char own[PATH_MAX];
    text_format(pid, sizeof pid, "%d", getpid());
    text_format(unit, sizeof unit, GROUP_PREFIX "%s.scope", pid);
    const char *arguments[] = {"/org/freedesktop/systemd1",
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
    AUTO_BUFFER struct buffer answer = {0};
    if (access(CGROUP_ROOT "/cgroup.controllers", F_OK) < 0 ||
        !ask_systemd("call", arguments, &answer))
        return;
    for (int tries = 0; tries < 500 && !(find_own("", own) && strstr(own, unit)); tries++)
        usleep(2000);
}

void cgroup_choose_parent(const char *const *controllers, size_t count)
{
    char own[PATH_MAX];
    bool has_all = find_own("", own);
    for (size_t i = 0; i < count; i++)
        has_all = has_all && find_word(own, "cgroup.controllers", controllers[i], NULL);
    if (has_all && !is_undelegated_unit(own) && make_parent_v2())
        return;
    enter_systemd_scope();
    make_parent_v2();
}

bool cgroup_make(const char *controller, struct cgroup *group)
{
    char own[PATH_MAX];
    group->is_v2 = make_v2(controller, group);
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
