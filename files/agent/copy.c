#include "files/agent/copy.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/held/sync.h"
#include "files/layer/removable.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

struct copying {
    const struct agent_store *store;
    const struct agent_item *item;
    char origin[PATH_MAX];
    int parent; /* of the jail's version */
    const char *name;
};

bool agent_copy_change(int dir, const char *name, struct snapshot_change change, unsigned flags)
{
    if (change.new)
        return snapshot_write(dir, name, change.new, flags);
    if (!snapshot_remove(dir, name, change.old))
        return false;
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", change.path);
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        if (!snapshot_remove(dir, name, &(struct snapshot_item){path, .mode = S_IFDIR}))
            break;
    }
    return true;
}

/* Keeps one `file` of the jail's version, or else moves all of it. */
static bool set_aside(const struct copying *copying, const struct snapshot_item *file)
{
    char path[PATH_MAX];
    char kept[PATH_MAX];
    uint8_t random[4];
    char digits[2 * sizeof random + 1];
    text_format(path, sizeof path, "%s%s", copying->origin, file ? file->path : "");
    AUTO_CLOSE int project = open(copying->store->project->folder, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int folder = agent_store_enter(project, "moved-aside");
    if (folder < 0 || getentropy(random, sizeof random) < 0)
        return false;
    text_hex(digits, random, sizeof random);
    text_format(kept, sizeof kept, "%s/moved-aside/held-%s-%.200s", copying->store->project->folder,
                digits, path_basename(path));
    if (!file)
        removable_make(copying->parent, copying->name);
    if (file ? !snapshot_write(
                   folder, path_basename(kept),
                   &(struct snapshot_item){(char *)"", file->mode, file->modified, file->content},
                   SNAPSHOT_DURABLE)
             : renameat(copying->parent, copying->name, folder, path_basename(kept)) < 0)
        return false;
    held_print_loss(NULL, path, kept);
    return true;
}

/* The text of the jail's JSON file with the user's changes in it. NULL if there is no such thing.
 */
static char *merge(struct snapshot_change change, const struct snapshot_item *own, bool *has_loss)
{
    if (!change.new || !S_ISREG(change.new->mode) || !S_ISREG(own->mode))
        return NULL;
    json_auto_t *from = json_edit_parse(change.old ? change.old->content : span_of(""));
    json_auto_t *to = json_edit_parse(change.new->content);
    json_auto_t *merged = json_edit_parse(own->content);
    struct json_change users = {from, to, false};
    if (!from || !to || !merged || !json_edit_apply(merged, &users))
        return NULL;
    *has_loss = users.has_conflict;
    return json_edit_print(merged);
}

static bool resolve_conflict(const struct copying *copying, struct snapshot_change change,
                             const struct snapshot_item *own)
{
    bool has_loss = true;
    bool is_json = text_ends_with(change.path[0] ? change.path : copying->name, ".json");
    char *merged = is_json ? merge(change, own, &has_loss) : NULL;
    struct snapshot_item file = *own;
    file.content = span_of(merged ? merged : "");
    change.new = merged ? &file : change.new;
    bool may_lose = merged && (!has_loss || copying->item->is_record);
    bool is_done = (may_lose || set_aside(copying, own)) &&
                   agent_copy_change(copying->parent, copying->name, change, 0);
    free(merged);
    return is_done;
}

static bool copy_changes(const struct copying *copying, const struct snapshot *base)
{
    AUTO_SNAPSHOT struct snapshot jail = {0};
    if (!snapshot_read(&jail, copying->parent, copying->name))
        return false;
    struct snapshot_change change;
    for (size_t at = 0; snapshot_next_change(base, &copying->item->source, &at, &change);) {
        const struct snapshot_item *own = snapshot_file(&jail, change.path);
        if (snapshot_same(own, change.new))
            continue;
        if (!(own && !snapshot_same(own, change.old)
                  ? resolve_conflict(copying, change, own)
                  : agent_copy_change(copying->parent, copying->name, change, 0)))
            return false;
    }
    return true;
}

static bool write_whole(int dir, const char *name, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++)
        if (!snapshot_write(dir, name, &snapshot->items[i], 0))
            return false;
    return true;
}

/* The jail has made its version too large or unreadable, or has put something in the way. */
static bool start_anew(const struct copying *copying)
{
    return errno != ENOMEM && errno != ENOSPC && errno != EDQUOT && set_aside(copying, NULL) &&
           write_whole(copying->parent, copying->name, &copying->item->source);
}

/* The base comes last, so that after a kill the next launch does the rest. */
static bool copy_item(const struct agent_store *store, const struct agent_plan *plan,
                      const struct agent_item *item)
{
    char flat[NAME_MAX + 1];
    char above[NAME_MAX + 1];
    text_format(flat, sizeof flat, "%s", item->name);
    for (char *slash; (slash = strchr(flat, '/'));)
        *slash = '%';
    AUTO_CLOSE int bases = agent_store_enter_base(
        store, item->is_record ? AGENT_RECORDS : AGENT_SETTINGS, item->folder);
    AUTO_SNAPSHOT struct snapshot base = {0};
    if (bases < 0 || !snapshot_read(&base, bases, flat))
        return false;
    if (!snapshot_next_change(&base, &item->source, &(size_t){0}, &(struct snapshot_change){0}))
        return true;
    const char *name = path_basename(item->name);
    text_format(above, sizeof above, "%.*s", (int)(name - item->name), item->name);
    AUTO_CLOSE int top = agent_store_enter_jails(store, item->folder);
    AUTO_CLOSE int parent = top < 0 ? -1 : agent_store_enter(top, above);
    struct copying copying = {store, item, .parent = parent, .name = name};
    return parent >= 0 && path_join(copying.origin, plan->origins[item->folder], item->name) &&
           (copy_changes(&copying, &base) || start_anew(&copying)) &&
           folder_remove_tree(bases, flat) && write_whole(bases, flat, &item->source);
}

static bool is_planned(const struct agent_plan *plan, size_t folder, const char *name)
{
    for (size_t i = 0; i < plan->item_count; i++)
        if (plan->items[i].folder == folder && !strcmp(plan->items[i].name, name))
            return true;
    return false;
}

/* Those that the user has had, and has no more. */
static bool remove_gone(const struct agent_store *store, const struct agent_plan *plan,
                        size_t folder)
{
    AUTO_CLOSE int bases = agent_store_enter_base(store, AGENT_SETTINGS, folder);
    AUTO_FOLDER DIR *listing = folder_open(bases, ".");
    for (struct folder_entry entry; folder_next(listing, &entry);)
        if (!is_planned(plan, folder, entry.name) &&
            !copy_item(store, plan, &(struct agent_item){folder, .name = (char *)entry.name}))
            return false;
    return listing;
}

static bool copy_keys(const struct agent_store *store, const struct agent_plan *plan)
{
    const char *name = store->agent->keys.name;
    json_auto_t *base = agent_store_read_json(store->folder, AGENT_USER_KEYS);
    AUTO_CLOSE int top = agent_store_enter_jails(store, 0);
    if (!base || top < 0)
        return false;
    json_auto_t *own = agent_store_read_json(top, name);
    if (!own && errno == ENOMEM)
        return false;
    struct copying copying = {store, .parent = top, .name = name};
    memcpy(copying.origin, plan->keys_origin, PATH_MAX);
    if (!own && !(set_aside(&copying, NULL) && (own = json_object())))
        return false;
    /* An agent that has lost the file starts again from the user's keys. */
    struct json_change users = {json_object_size(own) ? base : NULL, plan->keys, false};
    if (json_equal(users.from, users.to) || (!users.from && !json_object_size(users.to)))
        return agent_store_write_json(store->folder, AGENT_USER_KEYS, plan->keys);
    return json_edit_apply(own, &users) && agent_store_write_json(top, name, own) &&
           agent_store_write_json(store->folder, AGENT_USER_KEYS, plan->keys);
}

bool agent_copy_settings(const struct agent_store *store, const struct agent_plan *plan,
                         struct error *err)
{
    for (size_t i = 0; i < plan->item_count; i++) {
        const struct agent_item *item = &plan->items[i];
        if (!item->is_too_large && !copy_item(store, plan, item))
            return fail_errno(err, "cannot copy %s/%s for the jail", plan->origins[item->folder],
                              item->name);
    }
    for (size_t i = 0; store->agent->folders[i].in_home; i++)
        if (!remove_gone(store, plan, i))
            return fail_errno(err, "cannot update the jail's copy of %s", plan->origins[i]);
    return !plan->keys || copy_keys(store, plan) ||
           fail_errno(err, "cannot copy %s for the jail", plan->keys_origin);
}
