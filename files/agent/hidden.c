#include "files/agent/hidden.h"

#include "base/checked_stat.h"
#include "files/secrets/credentials.h"

#include <string.h>

static bool is_current(const struct view *view, const struct view_entry *entry)
{
    return map_get(&view->by_path, span_of(entry->path)) == entry;
}

static bool add_grants(struct view *all, const struct view *view, struct error *err)
{
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        if (entry->rank != RANK_USER || !view_shows_host(entry) || !is_current(view, entry))
            continue;
        map_remove(&all->by_path, span_of(entry->path));
        if (!view_put(all, (struct view_entry){VIEW_READ, entry->path, .rank = RANK_USER}, err))
            return false;
    }
    return true;
}

bool agent_hidden_find(struct agent_hidden *hidden, const struct file_plan *files,
                       const struct file_inputs *inputs, const struct given_paths *given,
                       struct error *err)
{
    *hidden = (struct agent_hidden){files, {.project = files->project, .paranoid = true}};
    struct file_plan *all = &hidden->all;
    if (!view_put(&all->view, (struct view_entry){VIEW_READ, "/", .rank = RANK_LEVEL}, err))
        return false;
    for (size_t i = 0; i < given->of[OPTION_HIDE].count; i++)
        if (!file_plan_hide(all, given->of[OPTION_HIDE].items[i], RANK_USER, err))
            return false;
    return add_grants(&all->view, &files->view, err) && credentials_hide(all, inputs, err) &&
           file_plan_hide(all, files->project->state, RANK_FIXED, err) &&
           file_plan_hide(all, "/proc", RANK_FIXED, err) &&
           file_plan_hide(all, "/dev", RANK_FIXED, err) &&
           file_plan_hide(all, "/run/user", RANK_FIXED, err);
}

bool agent_hidden_by_user(const struct agent_hidden *hidden, const char *real)
{
    const struct view_entry *holder = view_at(&hidden->all.view, real);
    return holder->kind == VIEW_HIDE && holder->rank == RANK_USER;
}

static bool holds_hidden(const struct view *view, const char *real, bool by_user)
{
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        if (entry->kind == VIEW_HIDE && (entry->rank == RANK_USER) == by_user &&
            path_is_within(entry->path, real) && is_current(view, entry))
            return true;
    }
    return false;
}

bool agent_hidden_in_part_by_user(const struct agent_hidden *hidden, const char *real)
{
    return holds_hidden(&hidden->all.view, real, true);
}

static bool is_no_state(const struct agent_folder *table, const char *origin, const char *real)
{
    char top[PATH_MAX];
    return origin[0] && checked_realpath(origin, top) && path_is_within(real, top) &&
           !agent_list_covers(table->state, path_relative_to(real, top));
}

/* Agents' folders are hidden whole, but users let one agent share another's instructions. */
static bool is_an_agents_setting(const struct file_plan *files, const char *real)
{
    for (const struct agent *const *agent = agents_all; *agent; agent++) {
        for (size_t i = 0; (*agent)->folders[i].in_home; i++) {
            char usual[PATH_MAX];
            const struct agent_folder *table = &(*agent)->folders[i];
            if (*agent == files->agent->agent
                    ? is_no_state(table, files->agent->origins[i], real)
                    : path_join(usual, files->project->home, table->in_home) &&
                          is_no_state(table, usual, real))
                return true;
        }
    }
    return false;
}

bool agent_hidden_follow(const struct agent_hidden *hidden, const char *path, char *real)
{
    const struct file_plan *files = hidden->files;
    if (!checked_realpath(path, real) || holds_hidden(&hidden->all.view, real, false) ||
        !project_check_links(files->project, path, &files->trees, &(struct error){0}))
        return false;
    const struct view_entry *holder = view_at(&hidden->all.view, real);
    return holder->kind != VIEW_HIDE ||
           (holder->rank == RANK_LEVEL && is_an_agents_setting(files, real));
}

void agent_hidden_clear(struct agent_hidden *hidden)
{
    file_plan_clear(&hidden->all);
}
