#include "base/path.h"

#include "base/checked_stat.h"
#include "base/path_copy.h"
#include "base/system.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    if (length == 1)
        return true;
    return !strncmp(path, folder, length) && (path[length] == '/' || path[length] == '\0');
}

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_to_parent(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || !path[1])
        return false;
    slash[slash == path] = '\0';
    return true;
}

bool path_join(char *out, const char *folder, const char *name)
{
    const char *separator = text_ends_with(folder, "/") ? "" : "/";
    if (text_format(out, PATH_MAX, "%s%s%s", folder, separator, name))
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool path_is_within_any(const char *path, const struct strings *folders)
{
    for (size_t i = 0; i < folders->count; i++)
        if (path_is_within(path, folders->items[i]))
            return true;
    return false;
}

const char *path_relative_to(const char *path, const char *folder)
{
    if (!folder[1] || !path_is_within(path, folder))
        return path;
    return path[strlen(folder)] ? path + strlen(folder) + 1 : ".";
}

static bool append_span(char *path, struct span name)
{
    size_t length = strlen(path);
    bool needs_slash = length && path[length - 1] != '/';
    if (length + needs_slash + name.length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    if (needs_slash)
        path[length++] = '/';
    memmove(path + length, name.data, name.length);
    path[length + name.length] = '\0';
    return true;
}

bool path_append(char *path, const char *name)
{
    return append_span(path, span_of(name));
}

static bool step(char *path, struct span name)
{
    if (span_equals(name, ".."))
        path_to_parent(path);
    return span_equals(name, "..") || span_equals(name, ".") || append_span(path, name);
}

void path_normalise(char *path)
{
    char normal[PATH_MAX] = "/";
    struct span name;
    for (struct span rest = span_of(path); span_next_word(&rest, "/", &name);)
        step(normal, name);
    path_copy(path, PATH_MAX, normal);
}

/* Replaces the link that `real` ends in by its target, in front of what is still to resolve. */
static bool follow_link(char *real, struct span target, char *pending, struct span *rest)
{
    char joined[PATH_MAX];
    errno = ENAMETOOLONG;
    if (!text_format(joined, sizeof joined, "%.*s/%.*s", (int)target.length, target.data,
                     (int)rest->length, rest->data))
        return false;
    *rest = span_of(memcpy(pending, joined, strlen(joined) + 1));
    path_to_parent(real);
    if (target.data[0] == '/')
        real[1] = '\0';
    return true;
}

static bool resolve_by_steps(const char *path, char *real, struct strings *links)
{
    enum {
        MOST_LINKS = 40
    };
    char pending[PATH_MAX];
    char target[PATH_MAX];
    int problem = 0;
    int followed = 0;
    struct span name;
    memcpy(real, "/", sizeof "/");
    for (struct span rest = span_of(path);
         problem != EACCES && span_next_word(&rest, "/", &name);) {
        if (!step(real, name))
            return false;
        ssize_t length = problem ? -1 : checked_readlink(real, target, sizeof target);
        if (length < 0 && !problem && errno == EINVAL)
            system_respell(real);
        else if (length < 0)
            problem = problem ? problem : errno;
        else if (++followed > MOST_LINKS)
            problem = ELOOP;
        else if ((links && !checked_note(strings_add(links, real))) ||
                 !follow_link(real, (struct span){target, (size_t)length}, pending, &rest))
            return false;
    }
    errno = problem;
    return !problem;
}

/* A launch resolves about a hundred paths, and few of them hold a link. */
bool path_resolve(const char *path, char *real, struct strings *links)
{
    errno = 0;
    bool exists = path[0] == '/' && system_is_plain_path(path);
    if (!exists && errno != ENOENT)
        return resolve_by_steps(path, real, links);
    text_format(real, PATH_MAX, "%s", path);
    path_normalise(real);
    errno = exists ? 0 : ENOENT;
    return exists;
}

bool path_find_program(const char *name, char *out)
{
    const char *folders = getenv("PATH");
    struct span folder;
    for (struct span rest = span_of(folders ? folders : ""); span_next_word(&rest, ":", &folder);)
        if (text_format(out, PATH_MAX, "%.*s/%s", (int)folder.length, folder.data, name) &&
            access(out, X_OK) == 0)
            return true;
    return false;
}

bool time_is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

int64_t time_monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool path_make_folders(const char *path, mode_t mode, struct error *err)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return true;
    char part[PATH_MAX];
    if (errno != ENOENT || !text_format(part, sizeof part, "%s/", path))
        return fail_errno(err, "cannot make the folder %s", path);
    for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(part, mode) < 0 && errno != EEXIST)
            return fail_errno(err, "cannot make the folder %s", part);
        *slash = '/';
    }
    return true;
}
