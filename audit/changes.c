#include "audit/changes.h"

#include "base/path.h"
#include "base/path_copy.h"

#include <string.h>

enum {
    MOST_WAITING = 400000,  /* about 100 MB */
    DEEPEST = PATH_MAX / 2, /* renames can nest folders deeper than any path */
    KEY_SIZE = sizeof(void *) + NAME_MAX,
};

struct changed_path {
    struct changed_path *parent;
    LIST_HEAD(, changed_path) children;
    LIST_ENTRY(changed_path) sibling;
    TAILQ_ENTRY(changed_path) link;
    struct change_queue *queue; /* NULL for a folder that only leads to others */
    struct change_author *author;
    int64_t noted_ms;
    uint64_t before, after;
    uint16_t depth;
    bool was_folder, is_folder;
    bool is_moved;     /* a folder that came or went with files that were never noted */
    bool is_explained; /* a folder with a record of something in it */
    char name[];
};

/* The oldest first. */
struct change_queue {
    LIST_ENTRY(change_queue) link;
    TAILQ_HEAD(, changed_path) paths;
    struct change_command command;
};

bool change_command_has_origin(const struct change_command *command,
                               const struct event_origin *origin)
{
    return command->origin.call == origin->call && !strcmp(command->origin.run, origin->run);
}

struct change_author *change_author_new(unsigned pid, struct change_command command,
                                        const char *exe)
{
    size_t size = strlen(exe) + 1;
    struct change_author *author = malloc(sizeof *author + size);
    if (author) {
        *author = (struct change_author){1, pid, command};
        memcpy(author->exe, exe, size);
    }
    return author;
}

struct change_author *change_author_retain(struct change_author *author)
{
    if (author)
        author->references++;
    return author;
}

void change_author_release(struct change_author *author)
{
    if (author && !--author->references)
        free(author);
}

static struct span key_of(const struct changed_path *parent, struct span name, char key[KEY_SIZE])
{
    uintptr_t address = (uintptr_t)parent;
    size_t length = SMALLER(name.length, NAME_MAX);
    memcpy(key, &address, sizeof address);
    memcpy(key + sizeof address, name.data, length);
    return (struct span){key, sizeof address + length};
}

static struct changed_path *child_of(struct changes *changes, struct changed_path *parent,
                                     struct span name, bool may_add)
{
    char room[KEY_SIZE];
    struct span key = key_of(parent, name, room);
    struct changed_path *child = map_get(&changes->paths, key);
    if (child || !may_add || (parent && parent->depth == DEEPEST))
        return child;
    if (!(child = calloc(1, sizeof *child + name.length + 1)) ||
        !map_add(&changes->paths, key, child)) {
        free(child);
        return NULL;
    }
    memcpy(child->name, name.data, name.length);
    child->depth = parent ? parent->depth + 1 : 0;
    if ((child->parent = parent))
        LIST_INSERT_HEAD(&parent->children, child, sibling);
    return child;
}

static struct changed_path *find(struct changes *changes, const char *path, bool may_add)
{
    struct changed_path *node = NULL;
    struct span name;
    for (struct span rest = span_of(path); span_next_word(&rest, "/", &name);)
        if (!(node = child_of(changes, node, name, may_add)))
            return NULL;
    return node;
}

static bool free_if_unused(struct changes *changes, struct changed_path *node)
{
    char key[KEY_SIZE];
    if (node->queue || !LIST_EMPTY(&node->children))
        return false;
    map_remove(&changes->paths, key_of(node->parent, span_of(node->name), key));
    if (node->parent)
        LIST_REMOVE(node, sibling);
    free(node);
    return true;
}

/* The same for its parents too. */
static void prune(struct changes *changes, struct changed_path *node)
{
    while (node) {
        struct changed_path *parent = node->parent;
        node = free_if_unused(changes, node) ? parent : NULL;
    }
}

static void dequeue(struct changes *changes, struct changed_path *node)
{
    TAILQ_REMOVE(&node->queue->paths, node, link);
    change_author_release(node->author);
    node->queue = NULL;
    node->author = NULL;
    node->is_moved = node->is_explained = false;
    changes->waiting--;
}

/* A path that waits already moves only to another call, whose end must not leave it behind. */
static bool enqueue(struct changes *changes, struct changed_path *node,
                    const struct change_command *command)
{
    if (node->queue && change_command_has_origin(&node->queue->command, &command->origin))
        return true;
    struct change_queue *queue = LIST_FIRST(&changes->queues);
    while (queue && !(queue->command.session == command->session &&
                      change_command_has_origin(&queue->command, &command->origin)))
        queue = LIST_NEXT(queue, link);
    if (!queue) {
        if (!(queue = calloc(1, sizeof *queue)))
            return false;
        queue->command = *command;
        TAILQ_INIT(&queue->paths);
        LIST_INSERT_HEAD(&changes->queues, queue, link);
    }
    if (node->queue)
        TAILQ_REMOVE(&node->queue->paths, node, link);
    else
        changes->waiting++;
    TAILQ_INSERT_TAIL(&queue->paths, node, link);
    node->queue = queue;
    node->noted_ms = time_monotonic_ms();
    return true;
}

static void write_path(const struct changed_path *node, char *path)
{
    if (node->parent)
        write_path(node->parent, path);
    size_t length = strlen(path);
    if (length + 1 < PATH_MAX) {
        path[length++] = '/';
        path_copy(path + length, PATH_MAX - length, node->name);
    }
}

/* A folder that was made or removed together with its files needs no record besides theirs. */
static void write_record(struct changes *changes, struct changed_path *node)
{
    bool is_folder = node->after ? node->is_folder : node->was_folder;
    if (node->parent && node->parent->queue)
        node->parent->is_explained = true;
    if (is_folder && !(node->before && node->after) && !node->is_moved &&
        (node->is_explained || !LIST_EMPTY(&node->children)))
        return;
    char path[PATH_MAX];
    path[0] = '\0';
    write_path(node, path);
    struct event event = {.kind = EVENT_CHANGE,
                          .verdict = VERDICT_ALLOW,
                          .op = !node->before ? "create"
                                : node->after ? "change"
                                              : "remove",
                          .path = path,
                          .detail = !is_folder       ? NULL
                                    : node->is_moved ? "a folder, renamed with all in it"
                                                     : "a folder",
                          .pid = node->author ? node->author->pid : 0,
                          .exe = node->author ? node->author->exe : NULL};
    if (node->author)
        event_set_origin(&event, &node->author->command.origin);
    quota_add_file(&changes->quota, &event);
}

/* Returns the next in its queue. */
static struct changed_path *write_out(struct changes *changes, struct changed_path *node)
{
    struct changed_path *next = TAILQ_NEXT(node, link);
    write_record(changes, node);
    dequeue(changes, node);
    prune(changes, node);
    return next;
}

static void update(struct changes *changes, struct changed_path *node, struct file_version before,
                   struct file_version after, struct change_author *author)
{
    if (!node->queue) {
        node->before = before.stamp;
        node->was_folder = before.is_folder;
    }
    if (!enqueue(changes, node, author ? &author->command : &(struct change_command){0}))
        return;
    node->after = after.stamp;
    node->is_folder = after.is_folder;
    if (node->before == node->after) {
        dequeue(changes, node);
    } else if (node->author != author) {
        change_author_release(node->author);
        node->author = change_author_retain(author);
    }
}

void changes_note(struct changes *changes, const char *path, struct file_version before,
                  struct file_version after, struct change_author *author)
{
    struct changed_path *node = find(changes, path, true);
    if (!node)
        return;
    update(changes, node, before, after, author);
    if (!node->queue)
        prune(changes, node);
    else if (changes->waiting > MOST_WAITING)
        write_out(changes, TAILQ_FIRST(&node->queue->paths));
}

/* What was removed in the old folder stays removed under its old name. */
static void move(struct changes *changes, struct changed_path *from, struct changed_path *to,
                 struct change_author *author)
{
    for (struct changed_path *old = LIST_FIRST(&from->children), *next; old; old = next) {
        next = LIST_NEXT(old, sibling);
        struct changed_path *moved = child_of(changes, to, span_of(old->name), true);
        if (!moved)
            return;
        move(changes, old, moved, author);
        if (old->queue && old->after) {
            moved->is_moved |= old->is_moved;
            update(changes, moved, (struct file_version){0},
                   (struct file_version){old->after, old->is_folder}, old->author);
            update(changes, old, (struct file_version){0}, (struct file_version){0}, author);
        }
        free_if_unused(changes, moved);
        free_if_unused(changes, old);
    }
}

void changes_note_moved_folder(struct changes *changes, const char *const paths[2],
                               struct file_version folder, struct file_version replaced,
                               struct change_author *author)
{
    if (path_is_within(paths[0], paths[1]) || path_is_within(paths[1], paths[0]))
        return;
    struct changed_path *from = find(changes, paths[0], true);
    struct changed_path *to = find(changes, paths[1], true);
    if (!from || !to)
        return;
    bool has_unnoted_files = !from->queue || from->before || from->is_moved;
    from->is_moved |= has_unnoted_files;
    to->is_moved |= has_unnoted_files;
    update(changes, to, replaced, folder, author);
    update(changes, from, folder, (struct file_version){0}, author);
    move(changes, from, to, author);
    for (size_t i = 0; i < 2; i++)
        prune(changes, find(changes, paths[i], false));
}

bool changes_has_written(struct changes *changes, const char *path)
{
    const struct changed_path *node = find(changes, path, false);
    return node && node->queue && node->after;
}

void changes_write(struct changes *changes, int64_t before_ms, command_end_test *has_ended,
                   void *context)
{
    for (struct change_queue *queue = LIST_FIRST(&changes->queues), *next; queue; queue = next) {
        next = LIST_NEXT(queue, link);
        bool takes_all = !has_ended || has_ended(context, &queue->command);
        struct changed_path *node = TAILQ_FIRST(&queue->paths);
        while (node && (takes_all || node->noted_ms < before_ms))
            node = write_out(changes, node);
        if (TAILQ_EMPTY(&queue->paths)) {
            LIST_REMOVE(queue, link);
            free(queue);
        }
    }
}

void changes_finish(struct changes *changes)
{
    changes_write(changes, 0, NULL, NULL);
    quota_write_counts(&changes->quota, true);
    quota_clear(&changes->quota);
    map_clear(&changes->paths, free);
}
