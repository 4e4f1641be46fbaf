#include "base/path_watch.h"

#include "base/path.h"
#include "base/system.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

/* One of the paths, or a folder on the way to some, or both. */
struct watched_path {
    struct watched_path *children, *sibling;
    size_t index; /* SIZE_MAX if it is only on the way */
    int id;       /* of its watch, or minus the errno */
    bool has_globs, is_unwatched, wants_tick;
    char path[];
};

/* A folder that was renamed or mounted twice has one watch for several paths. */
struct id_user {
    struct watched_path *folder;
    struct id_user *next;
};

static struct watched_path *find_or_add(struct path_watch *watch, struct span path)
{
    struct watched_path *node = map_get(&watch->by_path, path);
    if (node)
        return node;
    struct span above = path;
    do
        above.length--;
    while (above.length > 1 && above.data[above.length] != '/');
    struct watched_path *parent = path.length > 1 ? find_or_add(watch, above) : NULL;
    node = parent || path.length == 1 ? calloc(1, sizeof *node + path.length + 1) : NULL;
    if (!node || !map_add(&watch->by_path, path, node)) {
        free(node);
        return NULL;
    }
    memcpy(node->path, path.data, path.length);
    node->index = SIZE_MAX;
    node->id = -ENOENT;
    if (parent) {
        node->sibling = parent->children;
        parent->children = node;
        parent->has_globs |= strchr(path_basename(node->path), '*') != NULL;
    }
    return node;
}

static bool build_tree(struct path_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        const char *path = watch->path_at(watch->context, i);
        struct watched_path *node = path ? find_or_add(watch, span_of(path)) : NULL;
        if (path && !node)
            return false;
        if (node)
            node->index = i;
    }
    return (watch->root = find_or_add(watch, span_of("/")));
}

static struct span key_of(const int *id)
{
    return (struct span){(const char *)id, sizeof *id};
}

static bool add_id_user(struct path_watch *watch, struct watched_path *folder)
{
    struct id_user *first = map_get(&watch->by_id, key_of(&folder->id));
    for (const struct id_user *user = first; user; user = user->next)
        if (user->folder == folder)
            return true;
    struct id_user *user = malloc(sizeof *user);
    if (!user || (!first && !map_add(&watch->by_id, key_of(&folder->id), user))) {
        free(user);
        return false;
    }
    *user = (struct id_user){folder, first ? first->next : NULL};
    if (first)
        first->next = user;
    return true;
}

static void free_id_users(void *first)
{
    for (struct id_user *user = first, *next; user; user = next) {
        next = user->next;
        free(user);
    }
}

/* Such as a /home that cannot be listed. Nothing that runs as this user can replace its entries. */
static bool is_anothers(const char *folder)
{
    struct stat status;
    return lstat(folder, &status) == 0 && status.st_uid != geteuid() && access(folder, W_OK) < 0;
}

/* Returns whether something else is there than at the last time. */
static bool renew_watch(struct path_watch *watch, struct watched_path *folder)
{
    char located[PATH_MAX];
    const char *path =
        watch->locate ? watch->locate(watch->context, folder->path, located) : folder->path;
    int before = folder->id;
    int id = watch->source < 0 ? -1 : system_watch_add(watch->source, path);
    folder->id = id >= 0 ? id : watch->source < 0 ? -EBADF : -errno;
    bool is_no_folder = folder->id == -ENOENT || folder->id == -ENOTDIR || folder->id == -ELOOP;
    folder->is_unwatched = id >= 0 ? !add_id_user(watch, folder)
                                   : !is_no_folder && !(folder->id == -EACCES && is_anothers(path));
    watch->needs_tick |= folder->is_unwatched;
    return folder->id != before;
}

static void check_one(struct path_watch *watch, struct watched_path *node)
{
    node->wants_tick = node->index != SIZE_MAX && watch->check(watch->context, node->index);
    watch->needs_tick |= node->wants_tick;
}

/* A folder is watched before its content is checked, so nothing can appear unseen in between. */
static void visit(struct path_watch *watch, struct watched_path *node, bool is_new)
{
    is_new |= node->children && renew_watch(watch, node);
    check_one(watch, node);
    for (struct watched_path *child = node->children; is_new && child; child = child->sibling)
        visit(watch, child, true);
}

void path_watch_check_all(struct path_watch *watch)
{
    watch->needs_tick = !watch->root && !build_tree(watch);
    if (watch->root)
        visit(watch, watch->root, true);
    for (size_t i = 0; !watch->root && i < watch->count; i++) /* memory has run out */
        if (watch->path_at(watch->context, i))
            watch->check(watch->context, i);
}

/* With a NULL name, it may be any. */
static void handle_name(struct path_watch *watch, const struct watched_path *folder,
                        const char *name)
{
    char path[PATH_MAX];
    struct watched_path *named =
        name && text_format(path, sizeof path, "%s/%s", folder->path[1] ? folder->path : "", name)
            ? map_get(&watch->by_path, span_of(path))
            : NULL;
    if (named)
        visit(watch, named, true);
    for (struct watched_path *child = folder->children; child && (!name || folder->has_globs);
         child = child->sibling)
        if (child != named && (!name || !fnmatch(path_basename(child->path), name, 0)))
            visit(watch, child, false);
}

void path_watch_handle(struct path_watch *watch, struct span events)
{
    for (struct watch_event event; watch->root && system_watch_next(&events, &event);) {
        struct id_user *first = map_get(&watch->by_id, key_of(&event.id));
        if (event.id < 0) {
            path_watch_check_all(watch);
        } else if (event.has_ended && first) {
            map_remove(&watch->by_id, key_of(&event.id));
            free_id_users(first);
        } else {
            for (const struct id_user *user = first; user; user = user->next)
                handle_name(watch, user->folder, event.name);
        }
    }
}

static void tick_from(struct path_watch *watch, struct watched_path *node, bool is_unseen)
{
    if (is_unseen || node->is_unwatched || node->wants_tick)
        visit(watch, node, false);
    for (struct watched_path *child = node->children; child; child = child->sibling)
        tick_from(watch, child, node->is_unwatched);
}

void path_watch_tick(struct path_watch *watch)
{
    watch->needs_tick = false;
    if (watch->root)
        tick_from(watch, watch->root, false);
    else
        path_watch_check_all(watch);
}

void path_watch_clear(struct path_watch *watch)
{
    map_clear(&watch->by_id, free_id_users);
    map_clear(&watch->by_path, free);
    watch->root = NULL;
}
