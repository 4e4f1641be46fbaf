#include "files/file_plan.h"

#include <errno.h>
#include <string.h>

/* A link in a writable tree must stay as it is, or the next run would hide something else. */
bool file_plan_hide(struct file_plan *files, const char *path, enum view_rank rank,
                    struct error *err)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    bool exists = path_resolve(path, real, &links);
    if (!exists && errno == EACCES)
        exists = path_to_parent(real);
    else if (!exists && errno != ENOENT)
        return errno == ENOTDIR || errno == ELOOP ? true : fail_errno(err, "cannot hide %s", path);
    for (size_t i = 0; i < links.count; i++)
        if (view_writes_host(view_at(&files->view, links.items[i])))
            protection_add(&files->protection, links.items[i]);
    const struct view_entry *holder = view_at(&files->view, real);
    /* Where the jail sees only what it has put there itself, there is no secret. */
    bool is_own = !view_shows_host(holder) || (!exists && holder->is_home);
    bool may_be_reopened = rank == RANK_USER && holder->kind == VIEW_HIDE;
    if (is_own && !may_be_reopened && strcmp(holder->path, real) != 0)
        return !exists || !holder->is_private_home || strings_add(&files->unseen, real) ||
               fail_memory(err);
    return view_put(&files->view, (struct view_entry){VIEW_HIDE, real, .rank = rank}, err);
}

bool file_plan_pass_variable(struct file_plan *files, const char *name, const char *value,
                             struct error *err)
{
    return !value ||
           strings_add_all(&files->granted_variables, (const char *[]){name, value, NULL}) ||
           fail_memory(err);
}

bool file_plan_is_untrusted(const struct file_plan *files, const char *path)
{
    const struct project *project = files->project;
    return view_writes_host(view_at(&files->view, path)) ||
           path_is_within_any(path, &files->trees) ||
           (path_is_within(path, project->workspace) &&
            !path_is_within(project->home, project->workspace));
}

bool file_plan_add_notice(struct file_plan *files, char *text, struct error *err)
{
    return strings_adopt(&files->notices, text) || fail_memory(err);
}

bool file_plan_is_admins(const struct file_plan *files, const char *path)
{
    return path_is_within_any(path, &files->admin_hidden) ||
           path_is_within_any(path, &files->admin_protected);
}

void file_plan_print_notices(const struct file_plan *files)
{
    for (size_t i = 0; i < files->notices.count; i++)
        notice("%s", files->notices.items[i]);
}

void file_plan_clear(struct file_plan *files)
{
    view_clear(&files->view);
    protection_clear(&files->protection);
    command_sets_clear(&files->commands);
    command_search_clear(&files->search);
    strings_clear(&files->trees);
    strings_clear(&files->guarded);
    strings_clear(&files->admin_hidden);
    strings_clear(&files->admin_protected);
    strings_clear(&files->unseen);
    strings_clear(&files->toolchains);
    strings_clear(&files->granted_sockets);
    strings_clear(&files->granted_variables);
    strings_clear(&files->folders_to_make);
    strings_clear(&files->notices);
    agent_plan_free(files->agent);
    files->agent = NULL;
}
