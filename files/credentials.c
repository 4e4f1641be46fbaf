#include "files/credentials.h"

#include "base/checked_stat.h"
#include "base/folder.h"
#include "files/level.h"
#include "files/view_links.h"

#include <string.h>
#include <unistd.h>

static const char *const ssh_exceptions[] = {".ssh/config", ".ssh/known_hosts"};

/* A symlink is copied as a symlink, so it leads to its target only if the jail may see that. */
static bool add_ssh_exception(struct file_plan *files, const char *name, struct error *err)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    struct stat status;
    if (!path_join(path, files->project->home, name) || !path_to_parent(path) ||
        !checked_realpath(path, real) || !path_append(real, path_basename(name)) ||
        checked_lstat(real, &status) < 0 || view_at(&files->view, real)->rank > RANK_LEVEL)
        return true;
    if (S_ISLNK(status.st_mode))
        return view_put_link(&files->view, real, false, err);
    return view_put(&files->view,
                    (struct view_entry){VIEW_READ, real, .rank = RANK_LEVEL, .is_optional = true},
                    err);
}

/* Keys are often links into a folder of dotfiles, and variables can move whole stores. */
static bool hide_moved_credentials(struct file_plan *files, const struct file_inputs *inputs,
                                   struct error *err)
{
    static const char *const variables[] = {"GNUPGHOME", "KUBECONFIG",
                                            "AWS_SHARED_CREDENTIALS_FILE",
                                            "GOOGLE_APPLICATION_CREDENTIALS", "PASSWORD_STORE_DIR"};
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = file_inputs_variable(inputs, variables[i]);
        struct span word;
        for (struct span rest = span_of(value ? value : ""); span_next_word(&rest, ":", &word);)
            if (word.data[0] == '/' &&
                text_format(path, sizeof path, "%.*s", (int)word.length, word.data) &&
                !file_plan_hide(files, path, RANK_LEVEL, err))
                return false;
    }
    const char *settings = file_inputs_variable(inputs, "XDG_CONFIG_HOME");
    for (size_t i = 0; settings && settings[0] == '/' && level_credentials[i]; i++)
        if (text_starts_with(level_credentials[i], ".config/") &&
            path_join(path, settings, level_credentials[i] + strlen(".config/")) &&
            !file_plan_hide(files, path, RANK_LEVEL, err))
            return false;
    AUTO_FOLDER DIR *ssh =
        path_join(path, files->project->home, ".ssh/") ? checked_opendir(path) : NULL;
    for (struct folder_entry entry; folder_next(ssh, &entry);)
        if (entry.type == DT_LNK && !text_starts_with(entry.name, "config") &&
            !text_starts_with(entry.name, "known_hosts") &&
            text_format(path, sizeof path, "%s/.ssh/%s", files->project->home, entry.name) &&
            checked_access(path, R_OK) == 0 && !file_plan_hide(files, path, RANK_LEVEL, err))
            return false;
    return true;
}

static bool hide_in_home(struct file_plan *files, const char *const *names, struct error *err)
{
    const char *home = files->project->home;
    for (; home[0] && names && *names; names++) {
        char path[PATH_MAX];
        if (path_join(path, home, *names) && !file_plan_hide(files, path, RANK_LEVEL, err))
            return false;
    }
    return true;
}

bool credentials_hide(struct file_plan *files, const struct file_inputs *inputs, struct error *err)
{
    if (!hide_in_home(files, level_credentials, err) ||
        !hide_in_home(files, inputs->backend.credentials, err))
        return false;
    for (size_t i = 0; files->project->home[0] && !files->paranoid && i < COUNT_OF(ssh_exceptions);
         i++)
        if (!add_ssh_exception(files, ssh_exceptions[i], err))
            return false;
    return hide_moved_credentials(files, inputs, err);
}
