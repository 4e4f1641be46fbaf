#include "files/git/repository_parts.h"

#include "files/git/layout.h"

#include <string.h>

static const char *const sign_names[] = {"objects", "refs", "commondir", "HEAD"};
static const char *const obeyed_names[] = {"config", "config.worktree", "hooks"};

/* `folder` is empty or ends in a slash. The layer keeps a deletion as a device. */
static bool holds(int side, struct span folder, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    return text_format(path, sizeof path, "%.*s%s", (int)folder.length, folder.data, name) &&
           changes_stat(side, path, &status) && !S_ISCHR(status.st_mode);
}

static unsigned signs_in(int side, struct span folder)
{
    unsigned signs = 0;
    for (size_t i = 0; i < COUNT_OF(sign_names); i++)
        if (holds(side, folder, sign_names[i]))
            signs |= git_layout_sign(sign_names[i]);
    return signs;
}

/* Where the path is a hook or a configuration, if that folder is a repository. */
static bool find_obeying_folder(const char *path, struct span *folder)
{
    const char *name = path_basename(path);
    const size_t hooks = strlen("hooks/");
    *folder = (struct span){path, (size_t)(name - path)};
    bool is_in_hooks = folder->length >= hooks && text_starts_with(name - hooks, "hooks/") &&
                       (folder->length == hooks || *(name - hooks - 1) == '/');
    if (is_in_hooks) {
        folder->length -= hooks;
        return !text_ends_with(name, ".sample");
    }
    for (size_t i = 0; i < COUNT_OF(obeyed_names); i++)
        if (!strcmp(name, obeyed_names[i]))
            return true;
    return false;
}

static bool adds_unswept_file(const struct changes *changes, const char *path)
{
    struct span folder;
    if (!find_obeying_folder(path, &folder))
        return false;
    unsigned ours = signs_in(changes->upper, folder);
    unsigned theirs = signs_in(changes->workspace, folder);
    return theirs == GIT_SIGNS_OF_REPOSITORY ||
           (ours != GIT_SIGNS_OF_REPOSITORY && (ours | theirs) == GIT_SIGNS_OF_REPOSITORY);
}

static bool completes_hosts_files(const struct changes *changes, const char *path)
{
    struct span folder = {path, (size_t)(path_basename(path) - path)};
    if (!git_layout_sign(path_basename(path)))
        return false;
    unsigned theirs = signs_in(changes->workspace, folder);
    if (theirs == GIT_SIGNS_OF_REPOSITORY ||
        (theirs | signs_in(changes->upper, folder)) != GIT_SIGNS_OF_REPOSITORY)
        return false;
    for (size_t i = 0; i < COUNT_OF(obeyed_names); i++)
        if (holds(changes->workspace, folder, obeyed_names[i]))
            return true;
    return false;
}

bool repository_parts_arm(const struct changes *changes, const struct change *change)
{
    return change->new_mode && (adds_unswept_file(changes, change->path) ||
                                completes_hosts_files(changes, change->path));
}
