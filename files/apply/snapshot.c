#include "files/apply/snapshot.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    DEEPEST_PATH = 1024, /* in bytes, so that the top's own path still fits before it */
    CLOCK_LAG_NS = 50 * 1000 * 1000,
};

static const char temporary_name[] = SNAPSHOT_TEMPORARY_NAME;

struct walk {
    bool (*visit)(struct walk *walk, int dir, const char *name, const struct stat *status);
    char path[DEEPEST_PATH];
    size_t count;
    struct snapshot *snapshot;
    uint64_t stamp;
    struct timespec settled;
};

static bool walk_entry(struct walk *walk, int dir, const char *name)
{
    struct stat status;
    if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    errno = EFBIG;
    if (++walk->count > SNAPSHOT_MOST_ITEMS || !walk->visit(walk, dir, name, &status))
        return errno == ENOENT;
    if (!S_ISDIR(status.st_mode))
        return true;
    AUTO_FOLDER DIR *folder = folder_open(dir, name);
    size_t length = strlen(walk->path);
    for (struct folder_entry entry; folder_next(folder, &entry); walk->path[length] = '\0') {
        errno = EFBIG;
        if (strcmp(entry.name, temporary_name) != 0 &&
            !(text_append(walk->path, sizeof walk->path, "/%s", entry.name) &&
              walk_entry(walk, dirfd(folder), entry.name)))
            return false;
    }
    return folder && !errno;
}

static bool read_content(int dir, const char *name, mode_t mode, struct buffer *content)
{
    if (S_ISREG(mode)) {
        AUTO_CLOSE int fd = folder_open_file(dir, name);
        return fd >= 0 && fd_read_all(fd, content);
    }
    char target[PATH_MAX] = "";
    ssize_t length = S_ISLNK(mode) ? readlinkat(dir, name, target, sizeof target) : 0;
    buffer_add(content, target, (size_t)LARGER(length, 0));
    return length >= 0 && !content->failed;
}

/* An item's path and content share one allocation, and both end in NUL. */
static bool add_item(struct walk *walk, int dir, const char *name, const struct stat *status)
{
    struct snapshot *snapshot = walk->snapshot;
    if (!S_ISREG(status->st_mode) && !S_ISLNK(status->st_mode) && !S_ISDIR(status->st_mode)) {
        snapshot->has_left_out = true;
        return true;
    }
    AUTO_BUFFER struct buffer content = {.limit = SNAPSHOT_MOST_BYTES};
    if (!read_content(dir, name, status->st_mode, &content))
        return false;
    size_t length = buffer_length(&content);
    errno = EFBIG;
    struct snapshot_item *items = (snapshot->bytes += length) <= SNAPSHOT_MOST_BYTES
                                      ? array_grow(snapshot->items, snapshot->count, sizeof *items)
                                      : NULL;
    if (!items)
        return false;
    snapshot->items = items;
    size_t path_size = strlen(walk->path) + 1;
    char *text = calloc(1, path_size + length + 1);
    if (!text)
        return false;
    items[snapshot->count++] = (struct snapshot_item){
        .path = memcpy(text, walk->path, path_size),
        .mode = status->st_mode & (S_IFMT | ACCESSPERMS),
        .modified = status->st_mtim,
        .content = {memcpy(text + path_size, buffer_span(&content).data, length), length}};
    return true;
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(((const struct snapshot_item *)a)->path, ((const struct snapshot_item *)b)->path);
}

bool snapshot_read(struct snapshot *snapshot, int dir, const char *name)
{
    *snapshot = (struct snapshot){0};
    if (!walk_entry(&(struct walk){.visit = add_item, .snapshot = snapshot}, dir, name))
        return false;
    if (snapshot->count)
        qsort(snapshot->items, snapshot->count, sizeof *snapshot->items, compare_items);
    return true;
}

/* Files get the time of a coarse clock, so a fresh one can change again and keep its time. */
static bool add_stamp(struct walk *walk, int dir, const char *name, const struct stat *status)
{
    (void)dir;
    (void)name;
    const uint64_t facts[] = {status->st_ino, (uint64_t)status->st_ctim.tv_sec,
                              (uint64_t)status->st_ctim.tv_nsec};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        walk->stamp = (walk->stamp ^ facts[i]) * 0x100000001b3U;
    return time_is_before(status->st_ctim, walk->settled);
}

uint64_t snapshot_stamp(int dir, const char *name)
{
    struct walk walk = {.visit = add_stamp, .stamp = 1};
    clock_gettime(CLOCK_REALTIME, &walk.settled);
    walk.settled.tv_sec -= walk.settled.tv_nsec < CLOCK_LAG_NS;
    walk.settled.tv_nsec = (walk.settled.tv_nsec + 1000000000 - CLOCK_LAG_NS) % 1000000000;
    return walk_entry(&walk, dir, name) ? walk.stamp : 0;
}

const struct snapshot_item *snapshot_find(const struct snapshot *snapshot, const char *path)
{
    return snapshot->count ? bsearch(&(struct snapshot_item){.path = (char *)path}, snapshot->items,
                                     snapshot->count, sizeof *snapshot->items, compare_items)
                           : NULL;
}

const struct snapshot_item *snapshot_file(const struct snapshot *snapshot, const char *path)
{
    const struct snapshot_item *item = snapshot_find(snapshot, path);
    return item && !S_ISDIR(item->mode) ? item : NULL;
}

bool snapshot_same(const struct snapshot_item *a, const struct snapshot_item *b)
{
    if (!a || !b)
        return a == b;
    return !((a->mode ^ b->mode) & (S_IFMT | S_IXUSR)) && a->content.length == b->content.length &&
           !memcmp(a->content.data, b->content.data, a->content.length);
}

bool snapshot_next_change(const struct snapshot *old, const struct snapshot *new, size_t *position,
                          struct snapshot_change *change)
{
    while (*position < old->count + new->count) {
        bool seeks_removals = *position < old->count;
        size_t at = (*position)++;
        const char *path = seeks_removals ? old->items[at].path : new->items[at - old->count].path;
        *change =
            (struct snapshot_change){path, snapshot_file(old, path), snapshot_file(new, path)};
        if (seeks_removals == !change->new && !snapshot_same(change->old, change->new))
            return true;
    }
    return false;
}

/* Opens the folder that holds the item, and points `name` at the item's own. */
static int open_parent(int dir, const char **name, const char *path, bool may_make)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    char part[NAME_MAX + 1];
    text_format(part, sizeof part, "%s", *name);
    int at = fcntl(dir, F_DUPFD_CLOEXEC, 0);
    struct span word;
    for (struct span rest = span_of(path); at >= 0 && span_next_word(&rest, "/", &word);) {
        AUTO_CLOSE int parent = at;
        at = openat(parent, part, flags);
        if (at < 0 && errno == ENOENT && may_make && mkdirat(parent, part, ACCESSPERMS) == 0)
            at = openat(parent, part, flags);
        text_format(part, sizeof part, "%.*s", (int)word.length, word.data);
        *name = word.data;
    }
    return at;
}

static bool fill(int fd, const struct snapshot_item *item, unsigned flags)
{
    return fd >= 0 && fd_write_all(fd, item->content.data, item->content.length) &&
           ftruncate(fd, (off_t)item->content.length) == 0 &&
           fchmod(fd, item->mode & ACCESSPERMS) == 0 &&
           (!(flags & SNAPSHOT_DURABLE) || fsync(fd) == 0);
}

/* It gets the time of now, so that git notices although the inode is the same. */
static bool write_in_place(int dir, const char *name, const struct snapshot_item *item,
                           unsigned flags)
{
    AUTO_CLOSE int fd = openat(dir, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fill(fd, item, flags);
}

static bool write_temporary(int dir, const struct snapshot_item *item, unsigned flags)
{
    unlinkat(dir, temporary_name, 0);
    if (S_ISLNK(item->mode))
        return symlinkat(item->content.data, dir, temporary_name) == 0;
    AUTO_CLOSE int fd = openat(dir, temporary_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, item->modified};
    return fill(fd, item, flags) && (!item->modified.tv_sec || futimens(fd, times) == 0);
}

bool snapshot_write(int dir, const char *name, const struct snapshot_item *item, unsigned flags)
{
    AUTO_CLOSE int parent = open_parent(dir, &name, item->path, true);
    if (parent < 0)
        return false;
    if (S_ISDIR(item->mode))
        return mkdirat(parent, name, (item->mode & ACCESSPERMS) | S_IRWXU) == 0 || errno == EEXIST;
    if (flags & SNAPSHOT_IN_PLACE)
        return write_in_place(parent, name, item, flags);
    if (write_temporary(parent, item, flags) && renameat(parent, temporary_name, parent, name) == 0)
        return true;
    int cause = errno;
    unlinkat(parent, temporary_name, 0);
    errno = cause;
    return false;
}

bool snapshot_remove(int dir, const char *name, const struct snapshot_item *item)
{
    AUTO_CLOSE int parent = open_parent(dir, &name, item->path, false);
    return (parent >= 0 && unlinkat(parent, name, S_ISDIR(item->mode) ? AT_REMOVEDIR : 0) == 0) ||
           errno == ENOENT;
}

void snapshot_clear(struct snapshot *snapshot)
{
    int saved = errno;
    for (size_t i = 0; i < snapshot->count; i++)
        free(snapshot->items[i].path);
    free(snapshot->items);
    *snapshot = (struct snapshot){0};
    errno = saved;
}
