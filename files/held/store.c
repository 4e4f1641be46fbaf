#include "files/held/store.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

static const char path_file[] = "path";
static const char jails_file[] = "jails";
static const char unwatched_file[] = "unwatched";

static bool lock(int fd, int how)
{
    while (flock(fd, how) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

int held_store_join(const char *project_folder, struct error *err)
{
    char path[PATH_MAX];
    bool fits = path_join(path, project_folder, HELD_FOLDER);
    if (fits && !path_make_folders(path, 0700, err))
        return -1;
    AUTO_CLOSE int fd =
        fits && path_append(path, jails_file) ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (fd >= 0 && lock(fd, LOCK_SH))
        return fd_take(&fd);
    error_set_errno(err, "cannot lock %s", path);
    return -1;
}

/* The store's own lock waits for a removal that is under way. */
int held_store_join_unwatched(const char *project_folder, struct error *err)
{
    struct held_store store;
    if (!held_store_open(&store, project_folder, err))
        return -1;
    AUTO_CLOSE int folder = store.folder;
    AUTO_CLOSE int fd = held_store_lock(&store)
                            ? openat(folder, unwatched_file, O_RDWR | O_CREAT | O_CLOEXEC, 0600)
                            : -1;
    bool is_locked = fd >= 0 && lock(fd, LOCK_SH);
    held_store_unlock(&store);
    if (is_locked)
        return fd_take(&fd);
    error_set_errno(err, "cannot lock %s/" HELD_FOLDER "/%s", project_folder, unwatched_file);
    return -1;
}

bool held_store_open(struct held_store *store, const char *project_folder, struct error *err)
{
    char path[PATH_MAX];
    *store = (struct held_store){project_folder, -1, NULL};
    if (path_join(path, project_folder, HELD_FOLDER))
        store->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return store->folder >= 0 || errno == ENOENT || fail_errno(err, "cannot open %s", path);
}

void held_store_close(struct held_store *store)
{
    fd_close(&store->folder);
}

bool held_store_lock(const struct held_store *store)
{
    return lock(store->folder, LOCK_EX);
}

void held_store_unlock(const struct held_store *store)
{
    int saved = errno;
    flock(store->folder, LOCK_UN);
    errno = saved;
}

int held_store_exclude_jails(const struct held_store *store)
{
    AUTO_CLOSE int fd = openat(store->folder, jails_file, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 && lock(fd, LOCK_EX | LOCK_NB) ? fd_take(&fd) : -1;
}

bool held_store_has_unwatched_jail(const struct held_store *store)
{
    AUTO_CLOSE int fd = openat(store->folder, unwatched_file, O_RDWR | O_CLOEXEC);
    return fd < 0 ? errno != ENOENT : !lock(fd, LOCK_EX | LOCK_NB);
}

static bool read_root(int store, const char *key, char *root)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer content = {.limit = PATH_MAX - 1};
    return path_join(path, key, path_file) && file_read(store, path, &content) &&
           text_format(root, PATH_MAX, "%.*s", (int)buffer_length(&content),
                       buffer_span(&content).data);
}

bool held_store_list(const struct held_store *store, struct strings *roots)
{
    unsigned looks = checked_count();
    AUTO_FOLDER DIR *folder = folder_open(store->folder, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char root[PATH_MAX];
        if (entry.type != DT_DIR)
            continue;
        if (read_root(store->folder, entry.name, root) ? root[0] == '/' && !strings_add(roots, root)
                                                       : errno != ENOENT)
            return false;
    }
    strings_sort(roots);
    return folder && checked_answered_since(looks);
}

/* A folder without a path was left by a kill. */
static bool make_copy(const struct held_copy *copy)
{
    int store = copy->store->folder;
    if (!folder_remove_tree(store, copy->key) || mkdirat(store, copy->key, 0700) < 0)
        return false;
    AUTO_CLOSE int folder = openat(store, copy->key, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && file_create(folder, "path.new", 0600, span_of(copy->root)) &&
           renameat(folder, "path.new", folder, path_file) == 0;
}

bool held_copy_open(struct held_copy *copy, const struct held_store *store, const char *root,
                    bool may_make)
{
    *copy = (struct held_copy){store, root, path_basename(root), .folder = -1, .host = -1};
    project_name(root, copy->key);
    char stored[PATH_MAX];
    if (!read_root(store->folder, copy->key, stored)
            ? errno != ENOENT || !may_make || !make_copy(copy)
            : (errno = EEXIST, strcmp(stored, root) != 0))
        return false;
    copy->folder = openat(store->folder, copy->key, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (copy->folder < 0)
        return false;
    const char *now = store->trees ? open_trees_path_now(store->trees, root, stored) : root;
    copy->has_moved = strcmp(now, root) != 0;
    copy->host = folder_open_parent(AT_FDCWD, now);
    return copy->host >= 0 || errno == ENOENT || errno == ENOTDIR;
}

void held_copy_close(struct held_copy *copy)
{
    fd_close(&copy->folder);
    fd_close(&copy->host);
}

bool held_copy_has(const struct held_copy *copy, const char *name)
{
    return checked_lstat_at(copy->folder, name, &(struct stat){0}) == 0;
}

bool held_copy_mark(const struct held_copy *copy, const char *mark, bool is_set)
{
    return is_set ? file_create(copy->folder, mark, 0600, span_of("")) || errno == EEXIST
                  : unlinkat(copy->folder, mark, 0) == 0 || errno == ENOENT;
}

bool held_copy_delete(const struct held_copy *copy)
{
    return unlinkat(copy->folder, path_file, 0) == 0 &&
           folder_remove_tree(copy->store->folder, copy->key);
}

bool held_store_placeholder_target(const char *project_folder, const char *root, char *target)
{
    char key[NAME_MAX];
    project_name(root, key);
    return path_join(target, project_folder, HELD_FOLDER) && path_append(target, key) &&
           path_append(target, HELD_OUTSIDE);
}

static bool is_placeholder(const char *project_folder, const char *root, int dir, const char *name)
{
    char actual[PATH_MAX];
    char expected[PATH_MAX];
    ssize_t length = readlinkat(dir, name, actual, sizeof actual);
    return checked_note(length > 0) &&
           held_store_placeholder_target(project_folder, root, expected) &&
           span_equals((struct span){actual, (size_t)length}, expected);
}

bool held_store_is_placeholder(const char *project_folder, const char *path)
{
    return is_placeholder(project_folder, path, AT_FDCWD, path);
}

bool held_copy_has_placeholder_link(const struct held_copy *copy)
{
    return is_placeholder(copy->store->project_folder, copy->root, copy->host, copy->name);
}
