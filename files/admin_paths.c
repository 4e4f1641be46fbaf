#include "files/admin_paths.h"

#include "base/checked_stat.h"
#include "conf/admin_path.h"
#include "conf/ceiling.h"
#include "files/path_glob.h"
#include "files/secrets/credentials.h"

#include <string.h>

static bool add_resolved(struct strings *list, const struct strings *paths, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        char real[PATH_MAX];
        path_resolve(paths->items[i], real, NULL);
        if (!strings_add(list, real))
            return fail_memory(err);
    }
    return true;
}

/* The policy may itself open a part of what it hides. A grant further up is no such exception. */
static bool is_reopened(const struct file_plan *files, const struct admin_policy *admin,
                        const char *hidden, const char *real)
{
    static const enum option_id grants[] = {OPTION_READ, OPTION_REOPEN, OPTION_WRITE,
                                            OPTION_WRITE_IF_PRESENT, OPTION_UNIX_SOCKET};
    char above[PATH_MAX];
    text_format(above, sizeof above, "%s", hidden);
    bool has_above = path_to_parent(above);
    for (size_t g = 0; g < COUNT_OF(grants); g++) {
        const struct settings *own = &admin->own.settings[grants[g]];
        for (size_t i = 0; i < own->count; i++)
            if (admin_path_covers(files->project, own->items[i].value, real) &&
                !(has_above && admin_path_covers(files->project, own->items[i].value, above)))
                return true;
    }
    return false;
}

static bool check_not_hidden(const struct file_plan *files, const struct admin_policy *admin,
                             const char *real, struct error *err)
{
    for (size_t i = 0; i < files->admin_hidden.count; i++) {
        const char *hidden = files->admin_hidden.items[i];
        if (path_is_within(real, hidden) && !is_reopened(files, admin, hidden, real))
            return fail(err, "%s cannot be shown to the jail: %s hides %s", real, ADMIN_POLICY_FILE,
                        hidden);
    }
    return true;
}

/* In a folder, a glob that reaches below its first level may come to match something. */
static bool meets_glob(const struct strings *globs, const char *real)
{
    for (size_t i = 0; i + 1 < globs->count; i += 2) {
        const char *folder = globs->items[i];
        const char *glob = globs->items[i + 1];
        if (path_is_within(folder, real) || path_glob_match(folder, glob, real) ||
            (path_is_within(real, folder) && strchr(glob, '/') && checked_is_folder(real)))
            return true;
    }
    return false;
}

static bool check_not_protected(const struct file_plan *files, const struct admin_policy *admin,
                                const struct given_paths *own, const char *real, struct error *err)
{
    const struct settings *lifted = &admin->own.settings[OPTION_UNPROTECT];
    for (size_t i = 0; i < lifted->count; i++)
        if (admin_path_covers(files->project, lifted->items[i].value, real))
            return true;
    bool conflicts =
        meets_glob(&own->globs[OPTION_PROTECT], real) || meets_glob(&own->globs[OPTION_HOLD], real);
    for (size_t i = 0; i < files->admin_protected.count; i++)
        conflicts |= path_is_within(real, files->admin_protected.items[i]) ||
                     path_is_within(files->admin_protected.items[i], real);
    return !conflicts ||
           fail(err, "--unprotect %s: %s protects it, or something in it", real, ADMIN_POLICY_FILE);
}

static bool check_grants(const struct file_plan *files, const struct admin_policy *admin,
                         const struct given_paths *own, const struct given_paths *given,
                         struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        bool grants = !option_only_restricts(id) && id != OPTION_WRITE_IF_PRESENT;
        for (size_t i = 0; grants && i < given->of[id].count; i++) {
            char real[PATH_MAX];
            if (!path_resolve(given->of[id].items[i], real, NULL) && id == OPTION_REOPEN)
                continue;
            if (!ceiling_check_path(admin, files->project, id, real, err) ||
                !(id == OPTION_UNPROTECT ? check_not_protected(files, admin, own, real, err)
                                         : check_not_hidden(files, admin, real, err)))
                return false;
        }
    }
    return true;
}

bool admin_paths_check_given(struct file_plan *files, const struct config *config,
                             const struct given_paths *given, struct error *err)
{
    const struct admin_policy *admin = config->admin;
    if (!admin)
        return true;
    struct given_paths own;
    bool is_fine = given_paths_expand(&own, &admin->own, files->project, err) &&
                   add_resolved(&files->admin_hidden, &own.of[OPTION_HIDE], err) &&
                   add_resolved(&files->admin_protected, &own.of[OPTION_PROTECT], err) &&
                   add_resolved(&files->admin_protected, &own.of[OPTION_HOLD], err) &&
                   check_grants(files, admin, &own, given, err);
    given_paths_clear(&own);
    return is_fine;
}

/* The built-in list is relative to $HOME, which a user can point elsewhere. */
static bool hide_accounts_credentials(struct file_plan *files, const struct file_inputs *inputs,
                                      struct error *err)
{
    const struct project *given = files->project;
    struct project account = *given;
    text_format(account.home, sizeof account.home, "%s", admin_path_account_home());
    if (!account.home[0] || !strcmp(account.home, given->home))
        return true;
    files->project = &account;
    bool is_hidden = credentials_hide(files, inputs, err);
    files->project = given;
    return is_hidden;
}

/*
 * Where the home starts empty, PATH and other variables of the user's bring folders and certificate
 * files into view. Those count as grants.
 */
static bool is_shown_unbidden(const struct file_plan *files, const struct admin_policy *admin,
                              const struct view_entry *entry)
{
    const char *home = files->project->home;
    const char *account = admin_path_account_home();
    bool is_in_home = (home[0] && path_is_within(entry->path, home)) ||
                      (account[0] && path_is_within(entry->path, account));
    return (files->paranoid || files->is_private) && is_in_home && entry->rank < RANK_USER &&
           !view_writes_host(entry) && strcmp(entry->path, home) != 0 &&
           (entry->rank == RANK_CONVENIENCE || checked_is_folder(entry->path)) &&
           !ceiling_check_path(admin, files->project, OPTION_READ, entry->path, &(struct error){0});
}

static bool leave_out_unbidden(struct file_plan *files, const struct view_entry *entry,
                               struct error *err)
{
    map_remove(&files->view.by_path, span_of(entry->path));
    return files->quiet ||
           file_plan_add_notice(files,
                                text_new("%s is not shown: the ceiling of %s lacks it", entry->path,
                                         ADMIN_POLICY_FILE),
                                err);
}

/* What the user asked for is refused. What the level shows by the way just goes. */
static bool check_entry(struct file_plan *files, const struct admin_policy *admin,
                        const struct view_entry *entry, struct error *err)
{
    const struct project *project = files->project;
    bool shows_its_path = view_shows_host(entry) && !path_is_within(entry->path, project->state) &&
                          (entry->kind == VIEW_LAYER || !entry->content.length);
    if (!shows_its_path || map_get(&files->view.by_path, span_of(entry->path)) != entry)
        return true;
    bool is_workspace = !strcmp(entry->path, project->workspace);
    if (is_workspace && view_writes_host(entry) &&
        !ceiling_check_path(admin, project, OPTION_WRITE, entry->path, err))
        return false;
    if (check_not_hidden(files, admin, entry->path, err))
        return !admin->bounds[OPTION_READ] || !is_shown_unbidden(files, admin, entry) ||
               leave_out_unbidden(files, entry, err);
    if (is_workspace || entry->rank >= RANK_USER || view_writes_host(entry))
        return false;
    map_remove(&files->view.by_path, span_of(entry->path));
    return true;
}

bool admin_paths_check_view(struct file_plan *files, const struct file_inputs *inputs,
                            struct error *err)
{
    const struct admin_policy *admin = inputs->config->admin;
    if (!admin)
        return true;
    for (size_t i = 0; i < files->view.count; i++)
        if (!check_entry(files, admin, files->view.entries[i], err))
            return false;
    /* A folder above may have been shown since the hiding, which then seemed needless. */
    for (size_t i = 0; i < files->admin_hidden.count; i++) {
        const char *hidden = files->admin_hidden.items[i];
        if (view_shows_host(view_at(&files->view, hidden)) &&
            !is_reopened(files, admin, hidden, hidden) &&
            !file_plan_hide(files, hidden, RANK_USER, err))
            return false;
    }
    return !admin->bounds[OPTION_READ] || hide_accounts_credentials(files, inputs, err);
}
