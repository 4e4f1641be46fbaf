#include "files/agent/changes.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/agent/copy.h"

#include <errno.h>
#include <string.h>

struct origins {
    char folders[AGENT_MOST_FOLDERS][PATH_MAX];
    char keys[PATH_MAX];
};

/* Each path ends in a NUL. */
bool agent_changes_note_origins(const struct agent_store *store, const struct agent_plan *plan)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i <= AGENT_MOST_FOLDERS; i++) {
        const char *path = i < AGENT_MOST_FOLDERS ? plan->origins[i] : plan->keys_origin;
        buffer_add(&text, path, strlen(path) + 1);
    }
    errno = ENOMEM;
    struct snapshot_item file = {(char *)"", S_IFREG | 0600, .content = buffer_span(&text)};
    return !text.failed && snapshot_write(store->folder, AGENT_ORIGINS, &file, 0);
}

static bool read_origins(const struct agent_store *store, struct origins *origins)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!file_read(store->folder, AGENT_ORIGINS, &text) && errno != ENOENT)
        return false;
    struct span rest = buffer_span(&text);
    for (size_t i = 0; i <= AGENT_MOST_FOLDERS; i++) {
        size_t length = strnlen(rest.data, rest.length);
        text_format(i < AGENT_MOST_FOLDERS ? origins->folders[i] : origins->keys, PATH_MAX, "%.*s",
                    (int)length, rest.data);
        rest = span_from(rest, SMALLER(length + 1, rest.length));
    }
    return true;
}

static json_t *without_login(const struct agent_keys *keys, const struct snapshot_item *file)
{
    json_auto_t *document = json_edit_parse(file ? file->content : span_of(""));
    json_auto_t *login = json_edit_pick(document, keys->login, "/");
    return document && login && json_edit_apply(document, &(struct json_change){login, NULL, false})
               ? json_incref(document)
               : NULL;
}

static bool changes_only_login(const struct agent_change *change)
{
    const struct agent_keys *keys = &change->store->agent->keys;
    if (!keys->name || change->folder || strcmp(change->name, keys->name) != 0 ||
        change->file.path[0])
        return false;
    json_auto_t *old = without_login(keys, change->file.old);
    json_auto_t *new = without_login(keys, change->file.new);
    return json_equal(old, new);
}

static bool visit_files(struct agent_change change, const struct snapshot *base,
                        const struct snapshot *jail, struct agent_visitor visitor,
                        struct error *err)
{
    const char *top = change.path;
    bool undoes = visitor.purpose == AGENT_TO_DISCARD; /* which needs the opposite order */
    struct snapshot_change found;
    for (size_t at = 0; undoes ? snapshot_next_change(jail, base, &at, &found)
                               : snapshot_next_change(base, jail, &at, &found);) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s%s", top, found.path);
        change.path = path;
        change.file = undoes ? (struct snapshot_change){found.path, found.new, found.old} : found;
        if (!changes_only_login(&change) && !visitor.visit(visitor.context, &change, err))
            return false;
    }
    return true;
}

static bool visit_setting(struct agent_change change, int bases, int own,
                          struct agent_visitor visitor, struct error *err)
{
    const struct agent_folder *table = &change.store->agent->folders[change.folder];
    AUTO_SNAPSHOT struct snapshot base = {0};
    AUTO_SNAPSHOT struct snapshot jail = {0};
    if (!snapshot_read(&base, bases, change.name) || !snapshot_read(&jail, own, change.name)) {
        notice("cannot compare %s with the jail's copy: %s", change.path,
               errno == EFBIG ? "that is too large" : strerror(errno));
        return true;
    }
    agent_store_drop_state(&jail, table, change.name);
    /* Without mounts, such a link stands for a folder that is too large to be copied. */
    bool is_link = !base.count && jail.count && S_ISLNK(jail.items[0].mode);
    return is_link || visit_files(change, &base, &jail, visitor, err);
}

static bool list_names(int dir, const char *globs, struct strings *names)
{
    AUTO_FOLDER DIR *folder = folder_open(dir, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (agent_list_covers(globs, entry.name) && !strings_contain(names, entry.name) &&
            names->count < SNAPSHOT_MOST_ITEMS && !strings_add(names, entry.name))
            return false;
    return folder;
}

static bool visit_folder(const struct agent_store *store, size_t folder, const char *origin,
                         struct agent_visitor visitor, struct error *err)
{
    AUTO_CLOSE int bases = agent_store_enter_base(store, AGENT_SETTINGS, folder);
    AUTO_CLOSE int own = agent_store_enter_jails(store, folder);
    AUTO_STRINGS struct strings names = {0};
    if (!list_names(bases, "*", &names) ||
        !list_names(own, store->agent->folders[folder].settings, &names))
        return fail_errno(err, "cannot read the jail's copy of %s", origin);
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        char path[PATH_MAX];
        struct agent_change change = {store, path, .folder = folder, .name = names.items[i]};
        if (path_join(path, origin, change.name) &&
            !visit_setting(change, bases, own, visitor, err))
            return false;
    }
    return true;
}

static char *print_settings(const struct agent_store *store, int dir, const char *name)
{
    json_auto_t *all = agent_store_read_json(dir, name);
    json_auto_t *settings =
        json_object_size(all) || dir == store->folder
            ? json_edit_pick(all, store->agent->keys.settings, store->project->workspace)
            : NULL;
    return settings ? json_edit_print(settings) : NULL;
}

static bool say_the_same(const char *a, const char *b)
{
    json_auto_t *first = json_edit_parse(span_of(a));
    json_auto_t *second = json_edit_parse(span_of(b));
    return json_equal(first, second);
}

/* A file that is missing or damaged is no change, since the next launch makes it anew. */
static bool visit_keys(const struct agent_store *store, const char *origin,
                       struct agent_visitor visitor, struct error *err)
{
    const char *name = store->agent->keys.name;
    AUTO_CLOSE int own = agent_store_enter_jails(store, 0);
    char *old = print_settings(store, store->folder, AGENT_USER_KEYS);
    char *new = print_settings(store, own, name);
    const struct snapshot_item files[] = {
        {(char *)"", S_IFREG | 0600, .content = span_of(old ? old : "")},
        {(char *)"", S_IFREG | 0600, .content = span_of(new ? new : "")}};
    struct agent_change change = {store, origin, {"", &files[0], &files[1]}, 0, name, true};
    bool is_fine =
        !old || !new || say_the_same(old, new) || visitor.visit(visitor.context, &change, err);
    free(old);
    free(new);
    return is_fine;
}

bool agent_changes_visit(const struct agent_store *store, struct agent_visitor visitor,
                         struct error *err)
{
    struct origins origins;
    if (visitor.purpose == AGENT_TO_LOOK)
        agent_store_unlock(store);
    if (!read_origins(store, &origins))
        return fail_errno(err, "cannot read the held changes of %s", store->agent->name);
    for (size_t i = 0; store->agent->folders[i].in_home; i++)
        if (origins.folders[i][0] && !visit_folder(store, i, origins.folders[i], visitor, err))
            return false;
    return !store->agent->keys.settings || !origins.keys[0] ||
           visit_keys(store, origins.keys, visitor, err);
}

bool agent_changes_visit_all(const struct project *project, struct agent_visitor visitor,
                             struct error *err)
{
    char path[PATH_MAX];
    AUTO_FOLDER DIR *stores =
        path_join(path, project->folder, AGENT_STORES) ? folder_open(AT_FDCWD, path) : NULL;
    for (struct folder_entry entry; folder_next(stores, &entry);) {
        const struct agent *agent = agent_find(entry.name, err);
        AUTO_AGENT_STORE struct agent_store store = {.folder = -1, .logins = -1};
        if (agent && !(agent_store_open(&store, project, agent, err) &&
                       agent_changes_visit(&store, visitor, err)))
            return false;
    }
    return true;
}

static bool refuse_conflict(const struct agent_change *change, struct error *err)
{
    return fail(err,
                "%s has changed since the jail got its copy\n  The next run with --agent %s takes "
                "your version, and keeps what it can of the jail's.",
                change->path, change->store->agent->name);
}

/* With `may_replace`, other values of those keys do not stop it. */
static bool change_keys(const struct agent_change *change, struct snapshot_change texts, int dir,
                        const char *name, bool may_replace, struct error *err)
{
    json_auto_t *from = json_edit_parse(texts.old->content);
    json_auto_t *to = json_edit_parse(texts.new->content);
    json_auto_t *document = agent_store_read_json(dir, name);
    struct json_change keys = {from, to, false};
    if (!from || !to || !document || !json_edit_apply(document, &keys))
        return fail_errno(err, "cannot read %s", change->path);
    if (keys.has_conflict && !may_replace)
        return refuse_conflict(change, err);
    return agent_store_write_json(dir, name, document) ||
           fail_errno(err, "cannot change %s", change->path);
}

static bool apply_file(const struct agent_change *change, int dir, const char *name,
                       struct error *err)
{
    AUTO_SNAPSHOT struct snapshot host = {0};
    AUTO_CLOSE int bases = agent_store_enter_base(change->store, AGENT_SETTINGS, change->folder);
    if (bases < 0 || !snapshot_read(&host, dir, name))
        return fail_errno(err, "cannot read %s", change->path);
    const struct snapshot_item *present = snapshot_file(&host, change->file.path);
    if (!snapshot_same(present, change->file.old) && !snapshot_same(present, change->file.new))
        return refuse_conflict(change, err);
    return (agent_copy_change(dir, name, change->file, SNAPSHOT_DURABLE) &&
            agent_copy_change(bases, change->name, change->file, 0)) ||
           fail_errno(err, "cannot change %s", change->path);
}

/* The user's own links, as into a folder of dotfiles, are followed. Those inside a setting are not.
 */
bool agent_change_apply(const struct agent_change *change, struct error *err)
{
    char top[PATH_MAX];
    char real[PATH_MAX];
    text_format(top, sizeof top, "%.*s", (int)(strlen(change->path) - strlen(change->file.path)),
                change->path);
    if (!project_check_links(change->store->project, top, NULL, err))
        return false;
    path_resolve(top, real, NULL);
    memcpy(top, real, sizeof top);
    if (path_to_parent(top) && !path_make_folders(top, 0700, err))
        return false;
    AUTO_CLOSE int dir = folder_open_parent(AT_FDCWD, real);
    unlinkat(change->store->folder, AGENT_REPORTED, 0);
    if (!change->is_of_keys)
        return apply_file(change, dir, path_basename(real), err);
    return change_keys(change, change->file, dir, path_basename(real), false, err) &&
           change_keys(change, change->file, change->store->folder, AGENT_USER_KEYS, true, err);
}

bool agent_change_discard(const struct agent_change *change, struct error *err)
{
    struct snapshot_change undoing = {change->file.path, change->file.new, change->file.old};
    AUTO_CLOSE int own = agent_store_enter_jails(change->store, change->folder);
    unlinkat(change->store->folder, AGENT_REPORTED, 0);
    if (change->is_of_keys)
        return change_keys(change, undoing, own, change->name, true, err);
    return agent_copy_change(own, change->name, undoing, 0) ||
           fail_errno(err, "cannot drop the change to %s", change->path);
}
