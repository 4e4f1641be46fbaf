#include "base/path.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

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
