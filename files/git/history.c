#include "files/git/history.h"

#include "base/cursor.h"
#include "base/map.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MOST_COMMITS = 10000,
    MOST_OWN_COMMITS = 1000,
};

/* In a commit or tag: the id of the next header line that starts with `field`. */
static bool next_id(struct span *rest, const char *field, struct git_id *id)
{
    while (rest->length && rest->data[0] != '\n') {
        struct span line = *rest;
        *rest = span_from(line, span_find(line, "\n") + 1);
        if (span_starts_nocase(line, field))
            return git_id_parse(span_from(line, strlen(field)), id);
    }
    return false;
}

/* Replaces a tree by its entry of that name. False if the tree cannot be read. */
static bool descend(struct git_objects *objects, struct span name, struct git_file *file)
{
    AUTO_BUFFER struct buffer tree = {0};
    if (git_objects_read(objects, &file->id, &tree) != GIT_TREE)
        return false;
    file->mode = 0;
    for (struct cursor cursor = {buffer_span(&tree), false}; cursor.rest.length;) {
        struct span text = cursor_take(&cursor, strnlen(cursor.rest.data, cursor.rest.length) + 1);
        struct span id = cursor_take(&cursor, strlen(file->id.hex) / 2);
        if (cursor.ran_out)
            return false;
        struct span listed = span_from(text, span_find(text, " ") + 1);
        if (listed.length == name.length + 1 && !memcmp(listed.data, name.data, name.length)) {
            file->mode = (unsigned)strtoul(text.data, NULL, 8);
            text_hex(file->id.hex, (const uint8_t *)id.data, id.length);
            break;
        }
    }
    return true;
}

static bool look_up(struct git_objects *objects, struct span commit, const char *path,
                    struct git_file *file)
{
    file->mode = S_IFDIR;
    bool is_read = next_id(&commit, "tree ", &file->id);
    struct span name;
    for (struct span rest = span_of(path); is_read && span_next_word(&rest, "/", &name);) {
        if (S_ISDIR(file->mode))
            is_read = descend(objects, name, file);
        else
            file->mode = 0;
    }
    return is_read;
}

struct search {
    struct git_objects *objects;
    bool (*matches)(const struct search *search, const struct git_id *id, struct span commit);
    const char *path;
    const struct git_file *file;
    struct map commits;
};

struct queue {
    struct strings ids;
    struct map seen;
};

static void enqueue(struct queue *queue, const char *id)
{
    if (!map_get(&queue->seen, span_of(id)) && map_add(&queue->seen, span_of(id), queue))
        (void)!strings_add(&queue->ids, id); /* a shorter search only finds less */
}

/* Breadth first, because the tip of a branch is the likeliest. */
static bool search_history(const struct search *search, const struct strings *tips)
{
    struct queue queue = {0};
    AUTO_BUFFER struct buffer content = {0};
    for (size_t i = 0; i < tips->count; i++)
        enqueue(&queue, tips->items[i]);
    bool is_found = false;
    for (size_t i = 0; !is_found && i < queue.ids.count && i < MOST_COMMITS; i++) {
        struct git_id id;
        enum git_type type = git_id_parse(span_of(queue.ids.items[i]), &id)
                                 ? git_objects_read(search->objects, &id, &content)
                                 : GIT_NONE;
        struct span rest =
            type == GIT_COMMIT || type == GIT_TAG ? buffer_span(&content) : span_of("");
        is_found = type == GIT_COMMIT && search->matches(search, &id, rest);
        while (next_id(&rest, type == GIT_TAG ? "object " : "parent ", &id))
            enqueue(&queue, id.hex);
    }
    strings_clear(&queue.ids);
    map_clear(&queue.seen, NULL);
    return is_found;
}

static bool has_file(const struct search *search, const struct git_id *id, struct span commit)
{
    (void)id;
    struct git_file file;
    return look_up(search->objects, commit, search->path, &file) &&
           file.mode == search->file->mode && !strcmp(file.id.hex, search->file->id.hex);
}

bool git_history_has(struct git_objects *objects, const struct strings *tips, const char *path,
                     const struct git_file *file)
{
    return search_history(&(struct search){objects, has_file, path, file, {0}}, tips);
}

static bool read_if_lacking(struct git_objects *objects, const struct git_id *commit,
                            const char *path, struct buffer *content)
{
    struct git_file file;
    return git_objects_read(objects, commit, content) == GIT_COMMIT &&
           look_up(objects, buffer_span(content), path, &file) && !file.mode;
}

bool git_commit_lacks(struct git_objects *objects, const struct git_id *commit, const char *path)
{
    AUTO_BUFFER struct buffer content = {0};
    return read_if_lacking(objects, commit, path, &content);
}

static bool is_listed(const struct search *search, const struct git_id *id, struct span commit)
{
    (void)commit;
    return map_get(&search->commits, span_of(id->hex));
}

bool git_history_lacks(struct git_objects *objects, const struct strings *tips, const char *path,
                       const struct git_id *head)
{
    struct search search = {.objects = objects, .matches = is_listed};
    AUTO_BUFFER struct buffer content = {0};
    struct git_id id = *head;
    while (search.commits.count < MOST_OWN_COMMITS &&
           read_if_lacking(objects, &id, path, &content) &&
           map_add(&search.commits, span_of(id.hex), &search)) {
        struct span rest = buffer_span(&content);
        if (!next_id(&rest, "parent ", &id))
            break;
    }
    bool is_found = search.commits.count && search_history(&search, tips);
    map_clear(&search.commits, NULL);
    return is_found;
}
