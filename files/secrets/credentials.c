#include "files/secrets/credentials.h"

#include "base/checked_stat.h"
#include "base/folder.h"
#include "files/secrets/credential_names.h"
#include "files/view_links.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* Inside hidden folders: ssh's settings, and where agents install their own programs. */
static const char *const exceptions[] = {".ssh/config", ".ssh/known_hosts", ".claude/local",
                                         ".codex/packages", ".local/share/opencode/bin"};

/* Each variable moves the names that start so. */
static const struct {
    const char *variable, *start;
} moved_folders[] = {
    {"XDG_CONFIG_HOME", ".config/"},     {"XDG_DATA_HOME", ".local/share/"},
    {"XDG_STATE_HOME", ".local/state/"}, {"XDG_CACHE_HOME", ".cache/"},
    {"CARGO_HOME", ".cargo/"},           {"DOCKER_CONFIG", ".docker/"},
    {"HF_HOME", ".cache/huggingface/"},  {"COMPOSER_HOME", ".composer/"},
    {"ZDOTDIR", ".config/zsh/"},
};

static const char credential_variables[] =
    "GNUPGHOME PASSWORD_STORE_DIR SOPS_AGE_KEY_FILE NETRC GH_CONFIG_DIR "
    "AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG "
    "GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG REGISTRY_AUTH_FILE PGPASSFILE HF_TOKEN_PATH "
    "CLAUDE_CONFIG_DIR ANTHROPIC_CONFIG_DIR CODEX_HOME";

static const char history_variables[] =
    "HISTFILE PSQL_HISTORY MYSQL_HISTFILE NODE_REPL_HISTORY PYTHON_HISTORY";

/* One pass over a list of names. */
struct hiding {
    struct file_plan *files;
    const struct file_inputs *inputs;
    const char *const *names;
    const char *variables;
    struct error *err;
};

/* A symlink is copied as a symlink, so it leads to its target only if the jail may see that. */
static bool add_exception(struct file_plan *files, const char *name, struct error *err)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    struct stat status;
    if (!path_join(path, files->project->home, name) || checked_lstat(path, &status) < 0 ||
        !path_to_parent(path) || !checked_realpath(path, real) ||
        !path_append(real, path_basename(name)) || view_at(&files->view, real)->rank > RANK_LEVEL)
        return true;
    if (S_ISLNK(status.st_mode))
        return view_put_link(&files->view, real, false, err);
    return view_put(&files->view,
                    (struct view_entry){VIEW_READ, real, .rank = RANK_LEVEL, .is_optional = true},
                    err);
}

static void let_take_writes(struct view *view, const char *home, const char *path)
{
    char real[PATH_MAX];
    struct stat status;
    if (checked_stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        !checked_realpath(path, real))
        return;
    struct view_entry *cover = view_at(view, real);
    cover->takes_writes |=
        cover->kind == VIEW_HIDE && cover->rank == RANK_LEVEL && !strcmp(cover->path, real);
    /* Unless it reads back nothing, zsh renames a new file over it, which a mount refuses. */
    const char *name = path_relative_to(path, home);
    cover->discards_writes |=
        cover->takes_writes &&
        (strstr(name, "zsh") || strstr(name, "zhist") || strstr(name, "histfile"));
}

static bool hide(const struct hiding *hiding, const char *folder, const char *name)
{
    char path[PATH_MAX];
    if (!path_join(path, folder, name))
        return true;
    if (!file_plan_hide(hiding->files, path, RANK_LEVEL, hiding->err))
        return false;
    if (hiding->names == history_names)
        let_take_writes(&hiding->files->view, hiding->files->project->home, path);
    return true;
}

static bool hide_matches(const struct hiding *hiding, const char *glob)
{
    const char *home = hiding->files->project->home;
    AUTO_FOLDER DIR *folder = checked_opendir(home);
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (!fnmatch(glob, entry.name, 0) && !hide(hiding, home, entry.name))
            return false;
    return true;
}

static bool hide_in_home(const struct hiding *hiding)
{
    const char *home = hiding->files->project->home;
    for (const char *const *name = hiding->names; home[0] && name && *name; name++)
        if (!(strchr(*name, '*') ? hide_matches(hiding, *name) : hide(hiding, home, *name)))
            return false;
    return true;
}

static bool hide_in_moved_folders(const struct hiding *hiding)
{
    for (size_t i = 0; i < COUNT_OF(moved_folders); i++) {
        const char *folder = file_inputs_variable(hiding->inputs, moved_folders[i].variable);
        const char *start = moved_folders[i].start;
        for (const char *const *name = hiding->names; folder && folder[0] == '/' && *name; name++)
            if (text_starts_with(*name, start) && !hide(hiding, folder, *name + strlen(start)))
                return false;
    }
    return true;
}

/* A tool may be told to keep its files in the project's folder, or right in the home. */
static bool hide_value(const struct hiding *hiding, const char *value)
{
    const struct project *project = hiding->files->project;
    struct span word;
    for (struct span rest = span_of(value ? value : ""); span_next_word(&rest, ":", &word);) {
        char path[PATH_MAX];
        if (word.data[0] != '/' ||
            !text_format(path, sizeof path, "%.*s", (int)word.length, word.data))
            continue;
        path_normalise(path);
        if (!path_is_within(project->directory, path) && !path_is_within(project->home, path) &&
            !hide(hiding, "/", path + 1))
            return false;
    }
    return true;
}

static bool hide_everywhere(const struct hiding *hiding)
{
    struct span word;
    for (struct span rest = span_of(hiding->variables); span_next_word(&rest, " ", &word);) {
        char name[64];
        text_format(name, sizeof name, "%.*s", (int)word.length, word.data);
        if (!hide_value(hiding, file_inputs_variable(hiding->inputs, name)))
            return false;
    }
    return hide_in_home(hiding) && hide_in_moved_folders(hiding);
}

/* Keys are often links into a folder of dotfiles. */
static bool hide_linked_keys(struct file_plan *files, struct error *err)
{
    char path[PATH_MAX];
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

bool credentials_hide(struct file_plan *files, const struct file_inputs *inputs, struct error *err)
{
    if (!hide_everywhere(
            &(struct hiding){files, inputs, credential_names, credential_variables, err}) ||
        !hide_everywhere(&(struct hiding){files, inputs, history_names, history_variables, err}) ||
        !hide_in_home(&(struct hiding){files, inputs, inputs->backend.credentials, "", err}))
        return false;
    for (size_t i = 0; files->project->home[0] && !files->paranoid && i < COUNT_OF(exceptions); i++)
        if (!add_exception(files, exceptions[i], err))
            return false;
    return hide_linked_keys(files, err);
}
