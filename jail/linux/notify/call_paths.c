#include "jail/linux/notify/call_paths.h"

#include "base/fd.h"
#include "base/path_copy.h"
#include "files/held/store.h"
#include "jail/linux/notified_call.h"
#include "jail/linux/notify/caller_memory.h"
#include "jail/linux/notify/caller_threads.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40
};

static bool read_link(int dir, const char *link, char *out)
{
    ssize_t length = readlinkat(dir, link, out, PATH_MAX - 1);
    out[LARGER(length, 0)] = '\0';
    return length > 0;
}

static bool read_given(const struct reported_call *reported, size_t which, char *given)
{
    const struct seccomp_notif *request = reported->request;
    uint64_t address = request->data.args[reported->call->names[which].path - 1];
    return caller_memory_path((pid_t)request->pid, address, given);
}

static int starting_folder(const struct reported_call *reported, size_t which)
{
    uint8_t argument = reported->call->names[which].folder;
    return argument ? (int)reported->request->data.args[argument - 1] : AT_FDCWD;
}

static bool read_name(const struct reported_call *reported, size_t which, char *path,
                      struct call_path *found)
{
    const struct seccomp_notif *request = reported->request;
    char given[PATH_MAX];
    if (!reported->call->names[which].path) /* the call is on the descriptor itself */
        return text_format(found->start, sizeof found->start, "/proc/%u/fd/%d", request->pid,
                           (int)request->data.args[0]) &&
               read_link(AT_FDCWD, found->start, path) && path[0] == '/';
    if (!read_given(reported, which, given))
        return false;
    if (given[0] == '/')
        return path_copy(path, PATH_MAX, given);
    int folder = starting_folder(reported, which);
    if (folder == AT_FDCWD)
        text_format(found->start, sizeof found->start, "/proc/%u/cwd", request->pid);
    else
        text_format(found->start, sizeof found->start, "/proc/%u/fd/%d", request->pid, folder);
    return given[0] &&
           (folder == AT_FDCWD ? caller_threads_read_directory((pid_t)request->pid, path)
                               : read_link(AT_FDCWD, found->start, path)) &&
           path[0] == '/' && path_append(path, given);
}

/* A symlink at the end is opened itself, unless `follow` makes it fail with ELOOP like the others.
 */
static int open_plain(int root, const char *path, bool follow)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | (follow ? 0U : O_NOFOLLOW),
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

/* The jail's /proc/self means nothing to a process outside. */
static bool read_target(const struct reported_call *reported, int link, struct call_path *found,
                        char *target)
{
    const char *path = found->attempt.path;
    bool is_thread = !strcmp(path, "/proc/thread-self");
    if (is_thread || !strcmp(path, "/proc/self")) {
        AUTO_BUFFER struct buffer status = {0};
        return thread_status_read((pid_t)reported->request->pid, &status) &&
               text_format(
                   target, PATH_MAX, "%u",
                   (unsigned)thread_status_number(&status, is_thread ? "NSpid:" : "NStgid:", 10));
    }
    if (path_is_within(path, "/proc"))
        text_format(found->start, sizeof found->start, "%s", path + 1);
    return read_link(link, "", target);
}

struct walk {
    char pending[PATH_MAX];
    struct span rest;
    int links;
};

static bool enter_link(const struct reported_call *reported, int link, struct walk *walk,
                       struct call_path *found)
{
    char target[PATH_MAX];
    if (++walk->links > MOST_LINKS || !read_target(reported, link, found, target) ||
        !text_append(target, sizeof target, "/%.*s", (int)walk->rest.length, walk->rest.data))
        return false;
    walk->rest = span_of(memcpy(walk->pending, target, strlen(target) + 1));
    path_to_parent(found->attempt.path);
    if (target[0] == '/')
        found->attempt.path[1] = '\0';
    return true;
}

/* By steps, since the kernel would neither name what a dangling link leads to, nor go through
 * /proc. */
static bool resolve_links(const struct reported_call *reported, const char *path, bool follow,
                          struct call_path *found)
{
    struct attempt *attempt = &found->attempt;
    struct walk walk = {.rest = span_of(path)};
    text_format(attempt->path, PATH_MAX, "/");
    for (struct span name; span_next_word(&walk.rest, "/", &name);) {
        bool is_last = strspn(walk.rest.data, "/") == walk.rest.length;
        if (!text_append(attempt->path, PATH_MAX, "/%.*s", (int)name.length, name.data))
            return false;
        path_normalise(attempt->path);
        AUTO_CLOSE int fd = open_plain(reported->root, attempt->path, false);
        struct stat status;
        attempt->existing = fd >= 0 && fstat(fd, &status) == 0 ? status.st_mode & S_IFMT : 0;
        if (!attempt->existing)
            return is_last && errno == ENOENT;
        bool stops = is_last &&
                     (!follow || held_store_is_placeholder(
                                     reported->violations->files->project->folder, attempt->path));
        if (S_ISLNK(attempt->existing) && !stops && !enter_link(reported, fd, &walk, found))
            return false;
    }
    return true;
}

/* Resolves a path as the jail would. Most have no link on the way, and one look-up shows that. */
static bool resolve(const struct reported_call *reported, const char *path, bool follow,
                    struct call_path *found)
{
    struct attempt *attempt = &found->attempt;
    AUTO_CLOSE int fd = open_plain(reported->root, path, follow);
    if (fd < 0 && errno != ENOENT)
        return errno == ELOOP && resolve_links(reported, path, follow, found);
    struct stat status;
    attempt->existing = fd >= 0 && fstat(fd, &status) == 0 ? status.st_mode & S_IFMT : 0;
    path_copy(attempt->path, PATH_MAX, path);
    if (strstr(path, "/.") || strstr(path, "//") || text_ends_with(path, "/"))
        path_normalise(attempt->path);
    return true;
}

static bool resolve_nested(const struct reported_call *reported, size_t which, bool follow,
                           struct call_path *found)
{
    struct nested_name *name = &found->given;
    char path[PATH_MAX];
    name->thread = (pid_t)reported->request->pid;
    name->folder = starting_folder(reported, which);
    name->follow = follow;
    name->path[0] = '\0';
    if (reported->call->names[which].path &&
        !(read_given(reported, which, name->path) && name->path[0]))
        return false;
    enum nested_place place = nested_paths_translate(reported->nested, name, path);
    found->is_apart = place == NESTED_APART;
    if (place == NESTED_COVERED)
        authorship_add_doubt(reported->violations->authorship);
    return found->is_apart || (place != NESTED_UNKNOWN && resolve(reported, path, false, found));
}

/* A file that is passed in has a mount of its own, so /proc gives its path as "/". */
static bool name_if_passed(const struct reported_call *reported, struct call_path *found)
{
    struct attempt *attempt = &found->attempt;
    struct stat status;
    if (strcmp(attempt->path, "/") != 0 || !found->start[0] ||
        fstatat(reported->root, found->start, &status, 0) < 0 || S_ISDIR(status.st_mode))
        return false;
    attempt->existing = status.st_mode & S_IFMT;
    return text_format(attempt->path, PATH_MAX, "/dev/fd/%s", path_basename(found->start));
}

int call_paths_open_folder(const struct reported_call *reported, const struct call_path *found)
{
    char folder[PATH_MAX];
    path_copy(folder, sizeof folder, found->attempt.path);
    path_to_parent(folder);
    return open_plain(reported->root, folder, true);
}

bool call_paths_has_folder(const struct reported_call *reported, const struct call_path *found)
{
    AUTO_CLOSE int fd = call_paths_open_folder(reported, found);
    return fd >= 0;
}

struct open_request call_paths_open_request(const struct reported_call *reported)
{
    const struct seccomp_notif *request = reported->request;
    const struct writing_call *call = reported->call;
    struct open_request how = {0};
    if (call->number == SYS_openat2)
        caller_memory_read((pid_t)request->pid, request->data.args[2], &how, sizeof how);
    else if (call->flags)
        how = (struct open_request){request->data.args[call->flags - 1],
                                    request->data.args[call->flags]};
    else
        how = (struct open_request){O_WRONLY | O_CREAT | O_TRUNC, request->data.args[1]};
    return how;
}

bool call_paths_find(const struct reported_call *reported, size_t which, bool follow,
                     struct call_path *found)
{
    char path[PATH_MAX];
    found->start[0] = '\0';
    found->is_apart = false;
    found->is_unknown = reported->nested ? !resolve_nested(reported, which, follow, found)
                                         : !read_name(reported, which, path, found) ||
                                               !resolve(reported, path, follow, found);
    return !found->is_unknown && !found->is_apart;
}

bool call_paths_describe(const struct reported_call *reported, size_t which,
                         struct call_path *found)
{
    static const enum file_op ops[] = {
        [CALL_OPENS] = FILE_WRITE,    [CALL_TRUNCATES] = FILE_WRITE, [CALL_CREATES] = FILE_CREATE,
        [CALL_REMOVES] = FILE_REMOVE, [CALL_RENAMES] = FILE_RENAME,  [CALL_LINKS] = FILE_LINK,
        [CALL_CHMODS] = FILE_CHMOD,
    };
    const struct writing_call *call = reported->call;
    struct attempt *attempt = &found->attempt;
    uint64_t flags = call->kind == CALL_OPENS ? call_paths_open_request(reported).flags : O_WRONLY;
    bool is_exclusive = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    attempt->op =
        is_exclusive || (call->kind == CALL_LINKS && which) ? FILE_CREATE : ops[call->kind];
    bool follow = (attempt->op == FILE_WRITE && !(flags & O_NOFOLLOW)) || attempt->op == FILE_CHMOD;
    if (!(flags & (O_ACCMODE | O_CREAT | O_TRUNC)))
        return false;
    if (!call_paths_find(reported, which, follow, found))
        return false;
    found->is_passed = name_if_passed(reported, found);
    found->placement = placement_of(reported->violations->files, attempt->path);
    if (attempt->op == FILE_WRITE && !attempt->existing)
        attempt->op = FILE_CREATE;
    bool may_create = which || call->kind == CALL_CREATES || flags & O_CREAT;
    return attempt->existing ? attempt->op != FILE_WRITE || flags & (O_ACCMODE | O_TRUNC)
                             : may_create;
}

/* `start` is absolute for the host's /proc, and relative for the jail's. */
bool call_paths_is_covered(const struct reported_call *reported, const struct call_path *found)
{
    char path[PATH_MAX];
    struct stat held;
    struct stat shown;
    if (reported->nested)
        return !nested_paths_agree(reported->nested, &found->given, found->attempt.path);
    if (!found->start[0])
        return false;
    AUTO_CLOSE int fd = read_link(reported->root, found->start, path)
                            ? open_plain(reported->root, path, false)
                            : -1;
    return fd < 0 || fstat(fd, &shown) < 0 || fstatat(reported->root, found->start, &held, 0) < 0 ||
           held.st_dev != shown.st_dev || held.st_ino != shown.st_ino;
}
