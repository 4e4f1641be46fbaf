#include "conf/repository.h"

#include "base/text.h"

#include <errno.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* People keep these in git, but programs outside the jail obey much of what is in them. */
static bool holds_system_settings(const char *path, const char *home)
{
    static const char *const folders[] = {"/etc", "/usr/local", "/opt/homebrew"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (!strcmp(path, folders[i]))
            return true;
    const char *in_home = home[0] ? path_relative_to(path, home) : path;
    return !strcmp(in_home, ".config") || !strcmp(in_home, ".local");
}

/* $HOME may have been pointed elsewhere. */
static bool holds_real_home(const char *path)
{
    char home[PATH_MAX];
    const struct passwd *user = getpwuid(getuid());
    return user && realpath(user->pw_dir, home) && path_is_within(home, path);
}

/* The sticky bit marks a folder that all users share, such as /tmp. */
static bool may_be_workspace(const char *path, const struct stat *folder, const struct stat *git,
                             const char *home)
{
    return folder->st_uid == geteuid() && git->st_uid == geteuid() &&
           !(folder->st_mode & S_ISVTX) && !holds_system_settings(path, home) &&
           !holds_real_home(path);
}

static bool is_home_or_above(const char *path, const char *home)
{
    return !path[1] || (home[0] && path_is_within(home, path));
}

void repository_find_roots(const char *directory, const char *home, struct repository_roots *roots)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", directory);
    memcpy(roots->nearest, path, sizeof path);
    memcpy(roots->outermost, path, sizeof path);
    struct stat start;
    bool seeks_nearest = stat(directory, &start) == 0;
    for (; !is_home_or_above(path, home); path_to_parent(path)) {
        char git_path[PATH_MAX];
        struct stat folder;
        struct stat git;
        if (!path_join(git_path, path, ".git") || lstat(git_path, &git) < 0 ||
            stat(path, &folder) < 0) {
            seeks_nearest &= errno == ENOENT;
            continue;
        }
        /* A .git that a third user has left in a shared folder says nothing about that folder. */
        if (git.st_uid == geteuid() || git.st_uid == folder.st_uid)
            memcpy(roots->outermost, path, sizeof path);
        /* git does not look across file systems either. */
        if (seeks_nearest && strcmp(path, directory) != 0 && folder.st_dev == start.st_dev &&
            may_be_workspace(path, &folder, &git, home))
            memcpy(roots->nearest, path, sizeof path);
        seeks_nearest = false;
    }
}
