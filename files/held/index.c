#include "files/held/index.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"
#include "files/git/index.h"

#include <stdio.h>
#include <string.h>

enum {
    LARGEST_INDEX = 256 << 20
};

struct listed {
    struct git_file file; /* of mode 0 in a conflict */
    size_t offset;
};

static void add_entry(const struct git_index_entry *entry, void *context)
{
    struct held_index *index = context;
    size_t length = strlen(index->relative);
    index->hash_bytes = entry->object.length;
    if (strncmp(entry->path, index->relative, length) != 0 ||
        (entry->path[length] && entry->path[length] != '/') ||
        map_get(&index->entries, span_of(entry->path + length)))
        return;
    struct listed *listed = malloc(sizeof *listed);
    if (!listed || !map_add(&index->entries, span_of(entry->path + length), listed)) {
        free(listed);
        index->content.failed = true;
        return;
    }
    listed->file.mode = entry->flags & GIT_INDEX_STAGE ? 0 : entry->mode;
    text_hex(listed->file.id.hex, (const uint8_t *)entry->object.data, entry->object.length);
    listed->offset = (size_t)(entry->start - buffer_span(&index->content).data);
}

static int open_folder(struct git_repository *repository, const char *root)
{
    char path[PATH_MAX];
    return git_repository_find(repository, root) && path_join(path, repository->folder, "index")
               ? folder_open_parent(AT_FDCWD, path)
               : -1;
}

bool held_index_open(struct held_index *index, const char *root)
{
    *index = (struct held_index){.content.limit = LARGEST_INDEX};
    index->folder = open_folder(&index->repository, root);
    AUTO_CLOSE int fd = index->folder < 0 ? -1 : folder_open_file(index->folder, "index");
    if (fd < 0 || fstat(fd, &index->status) < 0 || !fd_read_all(fd, &index->content))
        return false;
    index->relative = path_relative_to(root, index->repository.work_tree);
    return git_index_read(buffer_span(&index->content), add_entry, index) && !index->content.failed;
}

void held_index_close(struct held_index *index)
{
    fd_close(&index->folder);
    buffer_clear(&index->content);
    map_clear(&index->entries, free);
}

uint64_t held_index_stamp(const char *root)
{
    struct git_repository repository;
    AUTO_CLOSE int folder = open_folder(&repository, root);
    return folder < 0 ? 1 : snapshot_stamp(folder, "index");
}

bool held_index_lists(const struct held_index *index, const char *path)
{
    return map_get(&index->entries, span_of(path));
}

bool held_index_has(const struct held_index *index, const char *path,
                    const struct snapshot_item *item)
{
    const struct listed *listed = map_get(&index->entries, span_of(path));
    if (!listed || !item)
        return !listed && !item;
    struct git_id id;
    git_id_compute(GIT_BLOB, item->content, &listed->file.id, &id);
    return listed->file.mode && S_ISLNK(listed->file.mode) == S_ISLNK(item->mode) &&
           (S_ISLNK(item->mode) || !((listed->file.mode ^ item->mode) & S_IXUSR)) &&
           !strcmp(id.hex, listed->file.id.hex);
}

/* The status is taken before the content, so that a change in between shows as a change. */
static bool refresh_entry(struct held_index *index, int dir, const char *name, const char *path)
{
    const struct listed *listed = map_get(&index->entries, span_of(path));
    char whole[PATH_MAX];
    struct stat status;
    AUTO_SNAPSHOT struct snapshot now = {0};
    AUTO_CLOSE int parent = listed && text_format(whole, sizeof whole, "%s%s", name, path)
                                ? folder_open_parent(dir, whole)
                                : -1;
    return parent >= 0 &&
           fstatat(parent, path_basename(whole), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           !S_ISDIR(status.st_mode) && snapshot_read(&now, parent, path_basename(whole)) &&
           held_index_has(index, path, snapshot_file(&now, "")) &&
           git_index_set_status(buffer_bytes(&index->content) + listed->offset, &status);
}

static bool is_as_read(const struct held_index *index)
{
    struct stat now;
    return fstatat(index->folder, "index", &now, AT_SYMLINK_NOFOLLOW) == 0 &&
           now.st_ino == index->status.st_ino &&
           !time_is_before(index->status.st_ctim, now.st_ctim);
}

/* Under git's own lock. It keeps its time, by which git knows the entries that it must distrust. */
static void write_index(struct held_index *index)
{
    struct buffer *content = &index->content;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, index->status.st_mtim};
    git_index_update_checksum(buffer_bytes(content), buffer_length(content), index->hash_bytes);
    AUTO_CLOSE int lock =
        openat(index->folder, "index.lock", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (lock >= 0 &&
        !(is_as_read(index) && fd_write_all(lock, buffer_bytes(content), buffer_length(content)) &&
          fchmod(lock, index->status.st_mode & ACCESSPERMS) == 0 && futimens(lock, times) == 0 &&
          renameat(index->folder, "index.lock", index->folder, "index") == 0))
        unlinkat(index->folder, "index.lock", 0);
}

void held_index_refresh(struct held_index *index, int dir, const char *name)
{
    AUTO_SNAPSHOT struct snapshot files = {0};
    bool has_changed = false;
    if (!index->entries.count || !snapshot_read(&files, dir, name))
        return;
    for (size_t i = 0; i < files.count; i++)
        has_changed |= refresh_entry(index, dir, name, files.items[i].path);
    if (has_changed)
        write_index(index);
}
