#include "files/agent/planner.h"

#include "base/checked_stat.h"
#include "files/agent/sources.h"
#include "files/agent/store.h"
#include "files/view_links.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define LOGINS_IN_JAIL "/run/sandy-login"

static bool set_variable(struct agent_plan *plan, const char *name, struct span value,
                         struct error *err)
{
    return (strings_add(&plan->variables, name) &&
            strings_adopt(&plan->variables, strndup(value.data, value.length))) ||
           fail_memory(err);
}

static const char *moved_by_user(const struct file_inputs *inputs, const struct agent_folder *table)
{
    const char *value = file_inputs_variable(inputs, table->variable);
    return value && value[0] == '/' ? value : NULL;
}

static bool find_origins(struct agent_plan *plan, const struct file_inputs *inputs)
{
    const struct agent *agent = plan->agent;
    const char *home = inputs->project->home;
    for (size_t i = 0; agent->folders[i].in_home; i++) {
        const struct agent_folder *table = &agent->folders[i];
        const char *moved = moved_by_user(inputs, table);
        if (!moved && !home[0])
            continue;
        if (!path_join(plan->origins[i], moved ? moved : home,
                       moved ? table->below : table->in_home))
            return false;
        path_normalise(plan->origins[i]);
    }
    bool is_in_home = agent->keys.is_in_home && !moved_by_user(inputs, agent->folders);
    return !agent->keys.name || !plan->origins[0][0] ||
           path_join(plan->keys_origin, is_in_home ? home : plan->origins[0], agent->keys.name);
}

/* In its usual place, the paths in the user's settings lead where they do outside. */
static bool can_take_place(const struct file_plan *files, const char *origin, char *real)
{
    bool exists = origin[0] && path_resolve(origin, real, NULL);
    if (!origin[0] || (exists ? !checked_is_folder(real) : errno != ENOENT))
        return false;
    const struct project *project = files->project;
    const struct view_entry *holder = view_at(&files->view, real);
    if (view_writes_host(holder) || holder->is_own_copy ||
        path_is_within_any(real, &files->trees) ||
        (holder->kind == VIEW_HIDE && holder->rank >= RANK_USER) ||
        path_is_within(project->workspace, real) || path_is_within(project->home, real) ||
        path_is_within(project->state, real) ||
        !project_check_links(project, origin, &files->trees, &(struct error){0}))
        return false;
    return exists || holder->is_home || holder->kind == VIEW_SCRATCH;
}

/* What the level says of the user's folder does not hold for the jail's. Grants do. */
static void clear_below(struct view *view, const char *folder)
{
    for (size_t i = 0; i < view->count; i++) {
        struct view_entry *entry = view->entries[i];
        if (!path_is_within(entry->path, folder) ||
            map_get(&view->by_path, span_of(entry->path)) != entry)
            continue;
        if (entry->rank == RANK_USER && view_shows_host(entry))
            entry->makes_mount_point = true;
        else
            map_remove(&view->by_path, span_of(entry->path));
    }
}

/* Without mounts, the jail finds `source` under its own path. */
static bool mount_copy(struct file_plan *files, const char *source, const char *place,
                       struct error *err)
{
    bool is_mounted = strcmp(source, place) != 0;
    struct view_entry entry = {VIEW_WRITE,
                               place,
                               span_of(is_mounted ? source : ""),
                               RANK_FIXED,
                               .is_own_copy = true,
                               .makes_mount_point = true};
    return view_put(&files->view, entry, err);
}

static bool show_inside(struct file_plan *files, const char *place, const char *source,
                        struct error *err)
{
    struct view_entry entry = {VIEW_READ,           place,
                               span_of(source),     RANK_FIXED,
                               .is_optional = true, .makes_mount_point = true};
    return view_put(&files->view, entry, err);
}

static bool add_shown(struct agent_sources *sources, size_t folder, const char *top,
                      struct error *err)
{
    struct file_plan *files = sources->files;
    struct agent_plan *plan = files->agent;
    const struct agent_shown *shown = &sources->shown[folder];
    for (size_t i = 0; i < shown->names.count; i++) {
        char place[PATH_MAX];
        const char *name = shown->names.items[i];
        const char *source = shown->sources.items[i];
        if (!path_join(place, top, name))
            continue;
        if (!strings_adopt(&plan->shown, text_new(AGENT_FILES "/%s/%s",
                                                  plan->agent->folders[folder].in_home, name)) ||
            !strings_add(&plan->shown, source) ||
            (plan->shows_by_links && !strings_add(&sources->targets, source)))
            return fail_memory(err);
        if (!plan->shows_by_links && !show_inside(files, place, source, err))
            return false;
    }
    return true;
}

static bool add_links_to(struct view *view, const char *path, struct error *err)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    path_resolve(path, real, &links);
    for (size_t i = 0; i < links.count; i++)
        if (!view_put_link(view, links.items[i], false, err))
            return false;
    return true;
}

/* The variable of a folder that is not in its place names the folder above `below`. */
static bool point_at_folder(struct agent_plan *plan, const struct file_inputs *inputs,
                            const struct agent_folder *table, const char *path, bool is_in_place,
                            struct error *err)
{
    size_t cut = table->below[0] ? strlen(table->below) + 1 : 0;
    bool is_needed = !cut || !is_in_place || moved_by_user(inputs, table);
    return !is_needed ||
           set_variable(plan, table->variable, (struct span){path, strlen(path) - cut}, err);
}

static bool add_folder(struct agent_sources *sources, const struct file_inputs *inputs,
                       size_t folder, struct error *err)
{
    struct file_plan *files = sources->files;
    struct agent_plan *plan = files->agent;
    const struct agent_folder *table = &plan->agent->folders[folder];
    const char *origin = plan->origins[folder];
    bool can_mount = inputs->backend.can_mount;
    char source[PATH_MAX];
    char place[PATH_MAX];
    if (!text_format(source, sizeof source, "%s/" AGENT_FILES "/%s", files->agent_folder,
                     table->in_home))
        return fail(err, "the path of the state folder is too long");
    bool is_in_place = can_mount && can_take_place(files, origin, place);
    if (is_in_place)
        clear_below(&files->view, place);
    else if (can_mount)
        text_format(place, sizeof place, AGENT_FOLDER_IN_JAIL "%s%s", table->below[0] ? "/" : "",
                    table->below[0] ? table->in_home : "");
    else
        memcpy(place, source, sizeof place);
    struct view_entry old_name = {VIEW_LINK, AGENT_FOLDER_IN_JAIL, span_of(place),
                                  .rank = RANK_FIXED};
    /* Scripts may know the fixed name, so it stays unless the user has settings that know theirs.
     */
    const char *named =
        table->below[0] || checked_is_folder(origin) ? origin : AGENT_FOLDER_IN_JAIL;
    return (!is_in_place || add_links_to(&files->view, origin, err)) &&
           (!is_in_place || table->below[0] || view_put(&files->view, old_name, err)) &&
           mount_copy(files, source, place, err) && add_shown(sources, folder, place, err) &&
           point_at_folder(plan, inputs, table, is_in_place ? named : place, is_in_place, err);
}

static bool has_login(const struct file_plan *files, const char *logins)
{
    const struct agent *agent = files->agent->agent;
    for (const struct agent_folder *table = agent->folders; table->in_home; table++) {
        char name[PATH_MAX];
        char path[PATH_MAX];
        const char *list = table->logins;
        if (agent_list_next(&list, name) &&
            ((path_join(path, logins, name) && checked_access(path, F_OK) == 0) ||
             (text_format(path, sizeof path, "%s/" AGENT_STORES "/%s/%s", files->project->state,
                          agent->name, name) &&
              checked_access(path, F_OK) == 0)))
            return true;
    }
    return false;
}

/* The paranoid level gives no variable that the agent can do without. */
static bool add_login(struct file_plan *files, const struct file_inputs *inputs, struct error *err)
{
    struct agent_plan *plan = files->agent;
    char source[PATH_MAX];
    if (!agent_store_logins_path(files->project, plan->agent, source) ||
        !path_append(source, AGENT_FILES))
        return fail(err, "the path of the state folder is too long");
    text_format(plan->logins_in_jail, PATH_MAX, "%s",
                inputs->backend.can_mount ? LOGINS_IN_JAIL : source);
    const char *list = files->paranoid && !has_login(files, source) ? plan->agent->variables : NULL;
    for (char name[PATH_MAX]; agent_list_next(&list, name);) {
        const char *value = file_inputs_variable(inputs, name);
        if (value && !set_variable(plan, name, span_of(value), err))
            return false;
    }
    list = plan->agent->login_variables;
    for (char name[PATH_MAX]; agent_list_next(&list, name);)
        if (!set_variable(plan, name, span_of(plan->logins_in_jail), err))
            return false;
    return mount_copy(files, source, plan->logins_in_jail, err);
}

/* NULL for the login's folder. */
static const struct agent_folder *folder_of(const struct agent_plan *plan,
                                            const struct view_entry *holder)
{
    const char *source = holder->content.length ? holder->content.data : holder->path;
    for (const struct agent_folder *table = plan->agent->folders; table->in_home; table++)
        if (text_ends_with(source, table->in_home))
            return table;
    return NULL;
}

static bool is_copied(const struct agent_plan *plan, const char *name, bool records_too)
{
    for (size_t i = 0; i < plan->item_count; i++) {
        const struct agent_item *item = &plan->items[i];
        size_t length = strlen(item->name);
        if ((records_too || !item->is_record) && !strncmp(name, item->name, length) &&
            (!name[length] || name[length] == '/'))
            return true;
    }
    return false;
}

bool agent_planner_holds(const struct file_plan *files, const struct view_entry *holder,
                         const char *path)
{
    const struct agent_folder *table = folder_of(files->agent, holder);
    const char *name = path_relative_to(path, holder->path);
    return table && !agent_list_covers(table->state, name) &&
           (agent_list_covers(table->settings, name) || is_copied(files->agent, name, false));
}

/* Whether the path is in one of the user's folders, but the jail's has no copy of it. */
static bool is_left_out(const struct agent_plan *plan, const struct view_entry *holder,
                        const char *real)
{
    const struct agent_folder *table = folder_of(plan, holder);
    const char *name = path_relative_to(real, holder->path);
    return table && name[0] != '.' && !agent_list_covers(table->state, name) &&
           !is_copied(plan, name, true);
}

static bool show_if_missing(struct agent_sources *sources, const char *path, struct error *err)
{
    struct file_plan *files = sources->files;
    char real[PATH_MAX];
    if (!agent_hidden_follow(&sources->hidden, path, real) ||
        agent_hidden_in_part_by_user(&sources->hidden, real))
        return true;
    const struct view_entry *holder = view_at(&files->view, real);
    if (holder->is_own_copy)
        return !is_left_out(files->agent, holder, real) || show_inside(files, real, real, err);
    bool is_missing = (holder->kind == VIEW_SCRATCH || holder->kind == VIEW_HIDE) &&
                      strcmp(holder->path, real) != 0;
    return add_links_to(&files->view, path, err) &&
           (!is_missing ||
            view_put(&files->view,
                     (struct view_entry){VIEW_READ, real, .rank = RANK_LEVEL, .is_optional = true},
                     err));
}

/* A package of npm may need any other that was installed with it. */
static bool add_program(struct strings *targets, const char *name)
{
    static const char packages[] = "/node_modules/";
    char path[PATH_MAX];
    char real[PATH_MAX];
    if (!path_find_program(name, path) || path[0] != '/' || !checked_realpath(path, real))
        return true;
    char *top = strstr(real, packages);
    if (top)
        top[strlen(packages) - 1] = '\0';
    return (!top || strings_add(targets, real)) && strings_add(targets, path);
}

static bool list_needs(struct agent_sources *sources)
{
    const struct agent *agent = sources->files->agent->agent;
    const char *home = sources->files->project->home;
    const char *list = home[0] ? agent->also_reads : NULL;
    for (char name[PATH_MAX]; agent_list_next(&list, name);)
        if (!strings_adopt(&sources->targets, text_new("%s/%s", home, name)))
            return false;
    return add_program(&sources->targets, agent->name) && add_program(&sources->targets, "node");
}

static bool compose(struct agent_sources *sources, const struct file_inputs *inputs,
                    struct error *err)
{
    struct file_plan *files = sources->files;
    if (!agent_store_path(files->project, files->agent->agent, files->agent_folder) ||
        !find_origins(files->agent, inputs))
        return fail(err, "the path of the agent's folder is too long");
    if (!agent_sources_read(sources, err) || !(list_needs(sources) || fail_memory(err)))
        return false;
    for (size_t i = 0; files->agent->agent->folders[i].in_home; i++)
        if (!add_folder(sources, inputs, i, err))
            return false;
    for (size_t i = 0; i < sources->targets.count; i++)
        if (!show_if_missing(sources, sources->targets.items[i], err))
            return false;
    return add_login(files, inputs, err);
}

bool agent_planner_add(struct file_plan *files, const struct file_inputs *inputs,
                       const struct given_paths *given, struct error *err)
{
    const char *name = config_value(inputs->config, OPTION_AGENT);
    if (!name)
        return true;
    if (!(files->agent = calloc(1, sizeof *files->agent)))
        return fail_memory(err);
    files->agent->shows_by_links = !inputs->backend.can_mount;
    struct agent_sources sources = {files, .locked = &given->of[OPTION_PROTECT]};
    bool is_composed = (files->agent->agent = agent_find(name, err)) &&
                       agent_hidden_find(&sources.hidden, files, inputs, given, err) &&
                       compose(&sources, inputs, err);
    agent_sources_clear(&sources);
    return is_composed;
}
