#include "files/held/sync.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/git/merge.h"
#include "files/held/host.h"
#include "files/held/staged.h"

#include <errno.h>
#include <string.h>

struct sync {
    const struct held_copy *copy;
    struct held_losses losses;
    const struct snapshot *host, *base, *jail;
    bool has_written;
};

void held_print_loss(void *unused, const char *path, const char *kept)
{
    (void)unused;
    char shown[2][PATH_MAX];
    notice("%s has changed on the host, and that version wins\n  the held one is kept as %s",
           text_escape(shown[0], PATH_MAX, path, strlen(path)),
           text_escape(shown[1], PATH_MAX, kept, strlen(kept)));
}

const char *held_describe_error(int error)
{
    return error == EFBIG        ? "it is too large to be held"
           : error == EOPNOTSUPP ? "only a file or a directory can be held"
                                 : strerror(error);
}

const char *held_operation(struct snapshot_change change)
{
    return !change.new ? "remove" : change.old ? "write" : "create";
}

mode_t held_jail_mode(const struct held_copy *copy)
{
    struct stat status;
    if (checked_lstat_at(copy->folder, HELD_JAIL, &status) < 0)
        return 0;
    if (!held_copy_has(copy, HELD_REMOVED))
        return status.st_mode;
    AUTO_FOLDER DIR *folder = S_ISDIR(status.st_mode) ? folder_open(copy->folder, HELD_JAIL) : NULL;
    bool is_empty = folder ? !folder_next(folder, &(struct folder_entry){0}) : !status.st_size;
    return is_empty ? 0 : status.st_mode;
}

/* Whatever is in the way has been kept by now, if it was a change. */
static bool write_over(int dir, const char *name, const struct snapshot_item *item)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s%s", name, item->path);
    AUTO_CLOSE int parent = folder_open_parent(dir, path);
    struct stat status;
    bool is_in_the_way = parent >= 0 &&
                         fstatat(parent, path_basename(path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                         S_ISDIR(status.st_mode) != S_ISDIR(item->mode);
    return (!is_in_the_way || folder_remove_tree(parent, path_basename(path))) &&
           snapshot_write(dir, name, item, 0);
}

static bool write_base(const struct held_copy *copy, struct snapshot_change change)
{
    return change.new ? write_over(copy->folder, HELD_BASE, change.new)
                      : snapshot_remove(copy->folder, HELD_BASE, change.old);
}

static bool write_jail_top(const struct held_copy *copy, const struct snapshot_item *item)
{
    struct stat status;
    bool stays = S_ISREG(item->mode) &&
                 fstatat(copy->folder, HELD_JAIL, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                 S_ISREG(status.st_mode);
    return stays ? (status.st_mode & S_IWUSR || fchmodat(copy->folder, HELD_JAIL, 0600, 0) == 0) &&
                       snapshot_write(copy->folder, HELD_JAIL, item, SNAPSHOT_IN_PLACE)
                 : write_over(copy->folder, HELD_JAIL, item);
}

bool held_write_jail(const struct held_copy *copy, struct snapshot_change change)
{
    if (change.path[0])
        return change.new ? write_over(copy->folder, HELD_JAIL, change.new) &&
                                held_copy_mark(copy, HELD_REMOVED, false)
                          : snapshot_remove(copy->folder, HELD_JAIL, change.old);
    if (change.new)
        return write_jail_top(copy, change.new) && held_copy_mark(copy, HELD_REMOVED, false);
    const struct snapshot_item empty = {(char *)"", S_IFREG | 0644, .content = {"", 0}};
    return held_copy_mark(copy, HELD_REMOVED, true) &&
           (S_ISDIR(change.old->mode) || write_jail_top(copy, &empty));
}

/* As git does, it removes the folders that this leaves empty, unless the jail still has them. */
static void remove_empty_folders(const struct held_copy *copy, const char *removed, bool keeps_top)
{
    char path[PATH_MAX];
    char in_jail[PATH_MAX];
    text_format(path, sizeof path, "%s", removed);
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        text_format(in_jail, sizeof in_jail, HELD_JAIL "%s", path);
        if ((path[0] ? held_copy_has(copy, in_jail) : keeps_top || held_jail_mode(copy)) ||
            !snapshot_remove(copy->host, copy->name,
                             &(struct snapshot_item){path, .mode = S_IFDIR}))
            return;
    }
}

bool held_write_host(const struct held_copy *copy, struct snapshot_change change, unsigned flags)
{
    int dir = flags & HELD_TO_OUTSIDE ? copy->folder : copy->host;
    const char *name = flags & HELD_TO_OUTSIDE ? HELD_OUTSIDE : copy->name;
    errno = ENOENT;
    if (copy->host < 0 ||
        !(change.new ? snapshot_write(dir, name, change.new, flags | SNAPSHOT_DURABLE)
                     : snapshot_remove(dir, name, change.old)))
        return false;
    if (!change.new)
        remove_empty_folders(copy, change.path, flags & HELD_KEEP_TOP);
    return write_base(copy, change);
}

static bool keep(struct sync *sync, const struct snapshot_item *item)
{
    char path[PATH_MAX];
    char kept[PATH_MAX];
    uint8_t random[4];
    char name[NAME_MAX + 1];
    char digits[2 * sizeof random + 1];
    text_format(path, sizeof path, "%s%s", sync->copy->root, item->path);
    if (getentropy(random, sizeof random) < 0 ||
        !path_join(kept, sync->copy->store->project_folder, "moved-aside") ||
        !path_make_folders(kept, 0700, &(struct error){0}))
        return false;
    text_hex(digits, random, sizeof random);
    text_format(name, sizeof name, "held-%s-%s", digits, path_basename(path));
    AUTO_CLOSE int folder = open(kept, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct snapshot_item top = *item;
    top.path = (char *)"";
    if (folder < 0 || !snapshot_write(folder, name, &top, SNAPSHOT_DURABLE) ||
        !path_append(kept, name))
        return false;
    sync->losses.report(sync->losses.context, path, kept);
    return true;
}

static bool lies_in(const char *path, const char *folder)
{
    return text_starts_with(path, folder) && path[strlen(folder)] == '/';
}

/* Whether the host's changes leave no room for this file of the jail's. */
static bool is_displaced(const struct sync *sync, const struct snapshot_item *item)
{
    const struct snapshot_item *hosts = snapshot_file(sync->host, item->path);
    if (!snapshot_same(hosts, snapshot_file(sync->base, item->path)))
        return !snapshot_same(hosts, item);
    for (size_t i = 0; i < sync->host->count; i++) {
        const struct snapshot_item *other = &sync->host->items[i];
        bool collides =
            S_ISDIR(other->mode)
                ? !strcmp(other->path, item->path) && !snapshot_find(sync->base, item->path)
                : (lies_in(item->path, other->path) || lies_in(other->path, item->path)) &&
                      !snapshot_same(other, snapshot_file(sync->base, other->path));
        if (collides)
            return true;
    }
    return false;
}

static bool keep_displaced(struct sync *sync)
{
    struct snapshot_change change;
    for (size_t at = 0; snapshot_next_change(sync->base, sync->jail, &at, &change);)
        if (change.new &&is_displaced(sync, change.new) && !keep(sync, change.new))
            return false;
    return true;
}

static bool copy_to_both(struct sync *sync, struct snapshot_change change)
{
    struct snapshot_change in_jail = {change.path, snapshot_find(sync->jail, change.path),
                                      change.new};
    bool is_wanted = change.new || (in_jail.old && !S_ISDIR(in_jail.old->mode));
    sync->has_written = true;
    return (!is_wanted || held_write_jail(sync->copy, in_jail)) && write_base(sync->copy, change);
}

/* Those that the host has made; or, given a file, those above it that the jail lacks. */
static bool add_folders(struct sync *sync, const char *file)
{
    for (size_t i = 0; i < sync->host->count; i++) {
        const struct snapshot_item *item = &sync->host->items[i];
        if (!S_ISDIR(item->mode) || (file && !lies_in(file, item->path)))
            continue;
        const struct snapshot_item *known =
            snapshot_find(file ? sync->jail : sync->base, item->path);
        if (!(known && S_ISDIR(known->mode)) &&
            !copy_to_both(sync, (struct snapshot_change){item->path, NULL, item}))
            return false;
    }
    return true;
}

/* A folder that the host no longer has stays in the jail only for the sake of its content. */
static bool remove_folders(struct sync *sync)
{
    for (size_t i = sync->base->count; i-- > 0;) {
        const struct snapshot_item *old = &sync->base->items[i];
        if (!S_ISDIR(old->mode) || snapshot_find(sync->host, old->path))
            continue;
        sync->has_written = true;
        (void)!held_write_jail(sync->copy, (struct snapshot_change){old->path, old, NULL});
        if (!snapshot_remove(sync->copy->folder, HELD_BASE, old) && errno != ENOTDIR)
            return false;
    }
    return true;
}

static bool sync_files(struct sync *sync)
{
    struct snapshot_change change;
    size_t at = 0;
    bool has_change = snapshot_next_change(sync->base, sync->host, &at, &change);
    if (!keep_displaced(sync))
        return false;
    for (; has_change && !change.new;
         has_change = snapshot_next_change(sync->base, sync->host, &at, &change))
        if (!copy_to_both(sync, change))
            return false;
    if (!remove_folders(sync) || !add_folders(sync, NULL))
        return false;
    for (; has_change; has_change = snapshot_next_change(sync->base, sync->host, &at, &change))
        if (!add_folders(sync, change.path) || !copy_to_both(sync, change))
            return false;
    return true;
}

/* Git changes its configuration often, so there the host wins only for the keys it has changed. */
static bool sync_git_config(struct sync *sync)
{
    const struct snapshot_item *host = snapshot_file(sync->host, "");
    const struct snapshot_item *base = snapshot_file(sync->base, "");
    const struct snapshot_item *jail = snapshot_file(sync->jail, "");
    if (!host || !jail || !S_ISREG(host->mode) || snapshot_same(host, base) ||
        snapshot_same(jail, base))
        return sync_files(sync);
    AUTO_BUFFER struct buffer merged = {0};
    enum git_merge_result result =
        git_merge_onto(base ? base->content : span_of(""), jail->content, host->content, &merged);
    if (result == GIT_MERGE_FAILED)
        return sync_files(sync);
    struct snapshot_item item = *host;
    item.content = buffer_span(&merged);
    sync->has_written = true;
    return (result == GIT_MERGE_WHOLE || keep(sync, jail)) &&
           held_write_jail(sync->copy, (struct snapshot_change){"", jail, &item}) &&
           write_base(sync->copy, (struct snapshot_change){"", base, host});
}

/* Once the host has a file of its own again, or no folder for it, the one that stood in for it is
 * out of date. */
static bool drop_stand_ins(struct sync *sync)
{
    const struct held_copy *copy = sync->copy;
    AUTO_SNAPSHOT struct snapshot outside = {0};
    unsigned looks = checked_count();
    if (copy->host >= 0 && held_host_look(copy) != HOST_PRESENT)
        return true;
    if (!checked_answered_since(looks) || !snapshot_read(&outside, copy->folder, HELD_OUTSIDE))
        return false;
    const struct snapshot_item *file = snapshot_file(&outside, "");
    return (!file || snapshot_same(file, snapshot_file(sync->host, "")) || keep(sync, file)) &&
           held_copy_mark(copy, HELD_OUTSIDE, false) &&
           held_copy_mark(copy, HELD_PLACEHOLDER, false);
}

bool held_read_versions(const struct held_copy *copy, struct held_versions *versions)
{
    held_versions_clear(versions);
    if (!snapshot_read(&versions->base, copy->folder, HELD_BASE))
        return false;
    /* A copy that could not be looked at would pass for a removal. */
    unsigned looks = checked_count();
    bool is_there = held_jail_mode(copy);
    if (!checked_answered_since(looks))
        return false;
    versions->jail_is_unreadable =
        is_there && !snapshot_read(&versions->jail, copy->folder, HELD_JAIL);
    return !versions->jail_is_unreadable;
}

/* The user's git has written the host's version anew, so that wins as an edit would. */
static bool drop_undone(struct sync *sync, struct held_versions *versions)
{
    AUTO_STRINGS struct strings paths = {0};
    if (!held_staged_take_undone(sync->copy, sync->base, &paths))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        struct snapshot_change change = {path, snapshot_file(sync->jail, path),
                                         snapshot_file(sync->base, path)};
        if ((change.old || change.new) && !snapshot_same(change.old, change.new) &&
            !((!change.old || keep(sync, change.old)) && held_write_jail(sync->copy, change)))
            return false;
    }
    return !paths.count || held_read_versions(sync->copy, versions);
}

bool held_sync(const struct held_copy *copy, struct held_losses losses,
               struct held_versions *versions)
{
    AUTO_SNAPSHOT struct snapshot host = {0};
    struct sync sync = {copy, losses, &host, &versions->base, &versions->jail, false};
    unsigned looks = checked_count();
    bool is_git_config = held_copy_has(copy, HELD_GIT_CONFIG);
    return checked_answered_since(looks) && held_host_read(copy, &host) &&
           held_read_versions(copy, versions) && drop_stand_ins(&sync) &&
           (is_git_config ? sync_git_config(&sync) : sync_files(&sync)) &&
           (!sync.has_written || held_read_versions(copy, versions)) &&
           drop_undone(&sync, versions);
}

bool held_versions_differ(const struct held_versions *versions)
{
    return snapshot_next_change(&versions->base, &versions->jail, &(size_t){0},
                                &(struct snapshot_change){0});
}

void held_versions_clear(struct held_versions *versions)
{
    snapshot_clear(&versions->base);
    snapshot_clear(&versions->jail);
    versions->jail_is_unreadable = false;
}
