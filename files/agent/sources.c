#include "files/agent/sources.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/agent/store.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <string.h>

static bool overlap(const char *a, const char *b)
{
    return path_is_within(a, b) || path_is_within(b, a);
}

static bool leave_out(struct file_plan *files, const char *path, const char *why, struct error *err)
{
    return file_plan_add_notice(
        files, text_new("%s runs without %s: %s", files->agent->agent->name, path, why), err);
}

/* Leaves `real` empty if there is nothing to take. A name that is no link is what the table says.
 */
static bool locate(struct agent_sources *sources, const char *origin, const char *name, char *real,
                   struct error *err)
{
    struct file_plan *files = sources->files;
    char path[PATH_MAX];
    char plain[PATH_MAX];
    if (!origin[0] || !path_join(path, origin, name) || !checked_realpath(path, real)) {
        real[0] = '\0';
        return true;
    }
    bool is_plain = checked_realpath(origin, plain) && path_append(plain, name) &&
                    !strcmp(plain, real) &&
                    project_check_links(files->project, path, &files->trees, &(struct error){0});
    bool is_hidden = agent_hidden_by_user(&sources->hidden, real);
    if (!is_hidden && (is_plain || agent_hidden_follow(&sources->hidden, path, real)))
        return true;
    real[0] = '\0';
    return leave_out(files, path,
                     is_hidden ? "it is hidden"
                               : "it is a link to something hidden, or one that a jail can change",
                     err);
}

static bool show(struct agent_sources *sources, size_t folder, const char *name, const char *real,
                 struct error *err)
{
    if (agent_hidden_in_part_by_user(&sources->hidden, real))
        return leave_out(sources->files, real, "a part of it is hidden", err);
    return (strings_add(&sources->shown[folder].names, name) &&
            strings_add(&sources->shown[folder].sources, real)) ||
           fail_memory(err);
}

/* Drops what the user has hidden in it, and notes the links that remain. */
static bool filter(struct agent_sources *sources, struct snapshot *snapshot, const char *real)
{
    bool has_memory = true;
    size_t kept = 0;
    for (size_t i = 0; i < snapshot->count; i++) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s%s", real, snapshot->items[i].path);
        if (agent_hidden_by_user(&sources->hidden, path)) {
            free(snapshot->items[i].path);
            continue;
        }
        has_memory &= !S_ISLNK(snapshot->items[i].mode) || strings_add(&sources->targets, path);
        snapshot->items[kept++] = snapshot->items[i];
    }
    snapshot->count = kept;
    return has_memory;
}

static bool is_locked(const struct agent_sources *sources, const char *real)
{
    char locked[PATH_MAX];
    for (size_t i = 0; i < sources->locked->count; i++)
        if (checked_realpath(sources->locked->items[i], locked) && overlap(real, locked))
            return true;
    return false;
}

static bool read_item(struct agent_sources *sources, struct agent_item *item, struct error *err)
{
    struct agent_plan *plan = sources->files->agent;
    char real[PATH_MAX];
    if (!locate(sources, plan->origins[item->folder], item->name, real, err))
        return false;
    if (!real[0])
        return true;
    AUTO_CLOSE int parent = folder_open_parent(AT_FDCWD, real);
    bool is_read = parent >= 0 && snapshot_read(&item->source, parent, path_basename(real));
    item->is_too_large = !is_read && errno == EFBIG;
    if (!is_read && !item->is_too_large)
        return fail_errno(err, "cannot read %s for --agent", real);
    if (!item->is_record)
        agent_store_drop_state(&item->source, &plan->agent->folders[item->folder], item->name);
    if (!filter(sources, &item->source, real))
        return fail_memory(err);
    bool is_read_only = item->is_too_large || (!item->is_record && is_locked(sources, real));
    return !is_read_only || show(sources, item->folder, item->name, real, err);
}

static bool add_item(struct agent_sources *sources, size_t folder, const char *name, bool is_record,
                     struct error *err)
{
    struct agent_plan *plan = sources->files->agent;
    struct agent_item *items = array_grow(plan->items, plan->item_count, sizeof *items);
    if (!items)
        return fail_memory(err);
    plan->items = items;
    struct agent_item *item = &items[plan->item_count++];
    *item = (struct agent_item){folder, strdup(name), .is_record = is_record};
    return item->name ? read_item(sources, item, err) : fail_memory(err);
}

static bool holds_name(struct span text, const char *before, const char *name)
{
    char sought[PATH_MAX];
    text_format(sought, sizeof sought, "%s%s", before, name);
    for (const char *at = text.data; (at = strstr(at, sought)); at++) {
        char next = at[strlen(sought)];
        if (!isalnum((unsigned char)next) && next != '-' && next != '_' && next != '.')
            return true;
    }
    return false;
}

/* Such as a hook's script, or a file that the instructions import. */
static bool is_mentioned(const struct agent_plan *plan, size_t folder, const char *name)
{
    char in_folder[PATH_MAX];
    text_format(in_folder, sizeof in_folder, "%s/", path_basename(plan->origins[folder]));
    const char *const prefixes[] = {in_folder, "@", "@./", ":./", "_DIR/", "_HOME/"};
    for (size_t i = 0; i < plan->item_count; i++) {
        const struct snapshot_item *file = snapshot_file(&plan->items[i].source, "");
        for (size_t p = 0; file && !plan->items[i].is_record && p < COUNT_OF(prefixes); p++)
            if (holds_name(file->content, prefixes[p], name))
                return true;
    }
    char *keys = plan->keys ? json_dumps(plan->keys, JSON_COMPACT) : NULL;
    bool is_in_keys = keys && holds_name(span_of(keys), in_folder, name);
    free(keys);
    return is_in_keys;
}

/* Whether the name is the first part of a path in the list. */
static bool starts_any(const char *list, const char *name)
{
    for (char path[PATH_MAX]; agent_list_next(&list, path);)
        if (span_equals((struct span){path, strcspn(path, "/")}, name))
            return true;
    return false;
}

static bool is_unknown(const struct agent_folder *table, const char *name)
{
    return !agent_list_covers(table->settings, name) && !agent_list_covers(table->state, name) &&
           !starts_any(table->records, name) && !starts_any(table->installed, name);
}

static bool add_settings(struct agent_sources *sources, size_t folder, struct error *err)
{
    const struct agent_plan *plan = sources->files->agent;
    const struct agent_folder *table = &plan->agent->folders[folder];
    AUTO_STRINGS struct strings others = {0};
    AUTO_FOLDER DIR *listing = checked_opendir(plan->origins[folder]);
    if (!listing && errno != ENOENT && errno != ENOTDIR)
        return fail_errno(err, "cannot read %s for --agent", plan->origins[folder]);
    for (struct folder_entry entry; folder_next(listing, &entry);) {
        if (agent_list_covers(table->settings, entry.name) &&
            !add_item(sources, folder, entry.name, false, err))
            return false;
        if (is_unknown(table, entry.name) && !strings_add(&others, entry.name))
            return fail_memory(err);
    }
    for (size_t i = others.count; i-- > 0;)
        if (!is_mentioned(plan, folder, others.items[i]))
            strings_remove(&others, i);
    for (size_t i = 0; i < others.count; i++)
        if (!add_item(sources, folder, others.items[i], false, err))
            return false;
    return true;
}

static bool add_records(struct agent_sources *sources, size_t folder, struct error *err)
{
    char slug[PATH_MAX];
    agent_project_slug(sources->files->project->workspace, slug);
    const char *list = sources->files->agent->agent->folders[folder].records;
    for (char word[PATH_MAX]; agent_list_next(&list, word);) {
        char name[NAME_MAX + 1];
        size_t before = strcspn(word, "%");
        if (text_format(name, sizeof name, "%.*s%s%s", (int)before, word, word[before] ? slug : "",
                        word[before] ? word + before + 1 : "") &&
            !add_item(sources, folder, name, true, err))
            return false;
    }
    return true;
}

static bool add_installed(struct agent_sources *sources, size_t folder, struct error *err)
{
    const char *origin = sources->files->agent->origins[folder];
    const char *list = sources->files->agent->agent->folders[folder].installed;
    bool is_fine = true;
    for (char word[PATH_MAX]; is_fine && origin[0] && agent_list_next(&list, word);) {
        AUTO_BUFFER struct buffer pattern = {0};
        for (const char *at = origin; *at; at++)
            buffer_format(&pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
        buffer_format(&pattern, "/%s%c", word, '\0');
        glob_t found = {0};
        if (pattern.failed || glob(buffer_bytes(&pattern), 0, NULL, &found) == GLOB_NOSPACE)
            is_fine = fail_memory(err);
        for (size_t i = 0; is_fine && i < found.gl_pathc; i++) {
            char real[PATH_MAX];
            const char *name = path_relative_to(found.gl_pathv[i], origin);
            is_fine = locate(sources, origin, name, real, err) &&
                      (!real[0] || show(sources, folder, name, real, err));
        }
        globfree(&found);
    }
    return is_fine;
}

/* Only known keys are taken, so it does not matter that the file as a whole is hidden. */
static bool read_keys(struct agent_sources *sources, struct error *err)
{
    struct file_plan *files = sources->files;
    struct agent_plan *plan = files->agent;
    const struct agent_keys *keys = &plan->agent->keys;
    char real[PATH_MAX];
    char wanted[1024];
    if (!keys->settings)
        return true;
    bool exists = checked_realpath(plan->keys_origin, real);
    bool is_hidden = exists && agent_hidden_by_user(&sources->hidden, real);
    json_auto_t *all = exists && !is_hidden ? agent_store_read_json(AT_FDCWD, real) : json_object();
    if (!all && errno == ENOMEM)
        return fail_memory(err);
    if (!all)
        return leave_out(files, plan->keys_origin,
                         errno == EINVAL ? "it is not valid JSON" : strerror(errno), err);
    text_format(wanted, sizeof wanted, "%s %s", keys->settings, keys->records);
    return ((plan->keys = json_edit_pick(all, wanted, files->project->workspace)) ||
            fail_memory(err)) &&
           (!is_hidden || leave_out(files, plan->keys_origin, "it is hidden", err));
}

bool agent_sources_read(struct agent_sources *sources, struct error *err)
{
    if (!read_keys(sources, err))
        return false;
    for (size_t i = 0; sources->files->agent->agent->folders[i].in_home; i++)
        if (!add_settings(sources, i, err) || !add_records(sources, i, err) ||
            !add_installed(sources, i, err))
            return false;
    return true;
}

void agent_sources_clear(struct agent_sources *sources)
{
    for (size_t i = 0; i < AGENT_MOST_FOLDERS; i++) {
        strings_clear(&sources->shown[i].names);
        strings_clear(&sources->shown[i].sources);
    }
    strings_clear(&sources->targets);
    agent_hidden_clear(&sources->hidden);
}
