#include "conf/admin_file.h"

#include "base/path.h"
#include "conf/document.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_root(uid_t owner)
{
    struct stat system;
    return !owner || (owner != geteuid() && stat("/usr", &system) == 0 && owner == system.st_uid);
}

bool admin_file_is_roots(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && is_root(status.st_uid);
}

/* In a sticky folder only the owner can replace an entry. An ACL shows in the group's bits. */
static bool check_writers(const char *start, struct error *err)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", start);
    do {
        struct stat status;
        if (lstat(path, &status) < 0)
            return fail_errno(err, "cannot examine %s", path);
        bool is_open = status.st_mode & (S_IWGRP | S_IWOTH) && !S_ISLNK(status.st_mode) &&
                       !(S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX);
        if (is_open || !is_root(status.st_uid))
            return fail(err,
                        "%s cannot be trusted, since users can write %s\n"
                        "  As root: chown -h root %s && chmod go-w %s",
                        ADMIN_POLICY_FILE, path, path, path);
    } while (path_to_parent(path) && path[1]);
    return true;
}

bool admin_file_read(bool *exists, struct buffer *content, struct error *err)
{
    char real[PATH_MAX];
    struct stat status;
    AUTO_STRINGS struct strings links = {0};
    *exists = lstat(ADMIN_POLICY_FOLDER, &status) == 0 || errno != ENOENT;
    if (*exists && stat(ADMIN_POLICY_FOLDER, &status) == 0)
        *exists = lstat(ADMIN_POLICY_FILE, &status) == 0 || errno != ENOENT;
    if (!*exists)
        return true;
    if (!path_resolve(ADMIN_POLICY_FILE, real, &links))
        return fail_errno(err, "cannot read %s", ADMIN_POLICY_FILE);
    for (size_t i = 0; i < links.count; i++)
        if (!check_writers(links.items[i], err))
            return false;
    return check_writers(real, err) && document_read(ADMIN_POLICY_FILE, false, content, err);
}
