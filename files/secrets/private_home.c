#include "files/secrets/private_home.h"

#include "base/checked_stat.h"
#include "base/folder.h"
#include "conf/values.h"
#include "files/entered.h"
#include "files/secrets/shell_paths.h"
#include "files/view_links.h"

#include <string.h>
#include <unistd.h>

#define DATA "${XDG_DATA_HOME:-~/.local/share}"
#define CACHE "${XDG_CACHE_HOME:-~/.cache}"

/* docs/secrets.md describes both lists. */
static const char toolchains[] =
    "~/.{nvm,fnm,volta,nodenv,pyenv,rbenv,rvm,rubies,goenv,gvm,jenv,jdks,sdkman,asdf,rustup,ghcup} "
    "~/.{opam,elan,linuxbrew,pixi/envs,rye/py,bun/bin,deno/bin,juliaup,julia/juliaup,gem/ruby} "
    "~/.{oh-my-zsh,oh-my-bash,zprezto,zim,antidote,fzf,terminfo,local/lib,local/pipx/venvs} "
    "~/.config/nvm ${CARGO_HOME:-~/.cargo}/bin ~/go/bin ~/sdk/go1* "
    "${GRADLE_USER_HOME:-~/.gradle}/{jdks,wrapper} ~/.m2/wrapper "
    "$NVM_DIR $FNM_DIR $VOLTA_HOME $PYENV_ROOT $RBENV_ROOT $SDKMAN_DIR $ASDF_DIR $ASDF_DATA_DIR "
    "$RUSTUP_HOME $MISE_DATA_DIR $GOROOT $GOBIN $GOPATH/bin $JAVA_HOME $ANDROID_HOME $DOTNET_ROOT "
    "$VIRTUAL_ENV $CONDA_PREFIX $PNPM_HOME " DATA
    "/{mise,fnm,pnpm,zinit,uv/python,uv/tools,pipx/venvs,pypoetry/venv,gem/ruby} "
    "${XDG_STATE_HOME:-~/.local/state}/mise " CACHE "/{node/corepack,ms-playwright}";

/* Go also keeps the toolchains that it downloads there. */
static const char downloads[] =
    "~/go/pkg/mod $GOPATH/pkg/mod $GOMODCACHE ${CARGO_HOME:-~/.cargo}/registry";

/* These hold the files of many programs. */
static const char shared_folders[] = ".,.local,.local/share,.local/state,.config,.cache";

/* A folder that has one of the first is an installation as a whole. Others may be projects. */
static const char *const installation_marks[] = {"pyvenv.cfg", "conda-meta",   "pkg/tool",
                                                 "jmods",      "include/node", "lib/modules"};
static const char *const installation_parts[] = {"bin", "lib", "lib64", "libexec"};

enum access {
    READ_ONLY,
    LAYERED,
    LAYERED_OR_EMPTY, /* a cache is no use if it cannot be written */
};

struct showing {
    struct file_plan *files;
    const struct file_inputs *inputs;
    struct error *err;
};

static bool is_left_out(const struct file_plan *files, const char *path)
{
    return path[0] && view_at(&files->view, path)->is_private_home &&
           !path_is_within_any(path, &files->unseen) &&
           !path_is_within(path, files->project->state);
}

bool private_home_follow(struct file_plan *files, const char *path, char *real, struct error *err)
{
    AUTO_STRINGS struct strings links = {0};
    bool is_safe = path_resolve(path, real, &links);
    for (size_t i = 0; is_safe && i < links.count; i++)
        is_safe = !file_plan_is_untrusted(files, links.items[i]);
    if (!is_safe)
        real[0] = '\0';
    for (size_t i = 0; is_safe && i < links.count; i++)
        if (is_left_out(files, links.items[i]) &&
            !view_put_link(&files->view, links.items[i], false, err))
            return false;
    return true;
}

bool private_home_may_show(const struct file_plan *files, const char *real)
{
    return is_left_out(files, real) &&
           !value_lists(shared_folders, path_relative_to(real, files->project->home));
}

static bool put(struct file_plan *files, struct view_entry entry, struct error *err)
{
    if (!view_put(&files->view, entry, err))
        return false;
    for (size_t i = 0; i < files->unseen.count; i++) {
        struct view_entry cover = {VIEW_HIDE, files->unseen.items[i], .rank = RANK_LEVEL};
        if (path_is_within(cover.path, entry.path) && !view_put(&files->view, cover, err))
            return false;
    }
    return true;
}

static bool show(const struct showing *showing, const char *path, enum access access)
{
    struct file_plan *files = showing->files;
    char real[PATH_MAX];
    char upper[PATH_MAX];
    if (!private_home_follow(files, path, real, showing->err))
        return false;
    if (!private_home_may_show(files, real))
        return true;
    struct view_entry entry = {VIEW_READ, real, .rank = RANK_LEVEL, .is_optional = true};
    if (access != READ_ONLY && checked_is_folder(real) &&
        text_format(upper, sizeof upper, "%s/upper/%s", showing->inputs->home_layer,
                    path_relative_to(real, files->project->home))) {
        entry.kind = VIEW_LAYER;
        entry.content = span_of(upper);
        entry.is_home = entry.is_layer_part = true;
        entry.needs_layer = access == LAYERED_OR_EMPTY;
    }
    return put(files, entry, showing->err);
}

bool private_home_show(struct file_plan *files, const char *path, struct error *err)
{
    return show(&(struct showing){files, NULL, err}, path, READ_ONLY);
}

/* As at other levels, a name without a dot may hold the user's work, and so is read-only. */
static bool show_found(const struct showing *showing, const char *path)
{
    bool is_dotted = path_relative_to(path, showing->files->project->home)[0] == '.';
    return show(showing, path, is_dotted ? LAYERED : READ_ONLY);
}

static bool show_listed(const struct showing *showing, const char *list, enum access access)
{
    const struct shell_scope scope = {.inputs = showing->inputs};
    struct strings *listed = &showing->files->toolchains;
    size_t next = listed->count;
    struct span word;
    for (struct span rest = span_of(list); span_next_word(&rest, " ", &word);)
        if (!shell_paths_expand(&scope, word, listed))
            return fail_memory(showing->err);
    for (; next < listed->count; next++)
        if (!show(showing, listed->items[next], access))
            return false;
    return true;
}

static bool is_installation(const char *folder)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(installation_marks); i++)
        if (path_join(path, folder, installation_marks[i]) && checked_access(path, F_OK) == 0)
            return true;
    return false;
}

/* `folder` holds programs. Those in a `bin` need what lies beside that. */
static bool show_around(const struct showing *showing, const char *folder)
{
    char top[PATH_MAX];
    char part[PATH_MAX];
    text_format(top, sizeof top, "%s", folder);
    char *packages = strstr(top, "/node_modules/");
    if (packages) {
        packages[strlen("/node_modules")] = '\0';
        return show_found(showing, top);
    }
    if (!value_lists("bin,sbin,condabin", path_basename(top)) || !path_to_parent(top) ||
        !private_home_may_show(showing->files, top))
        return true;
    if (is_installation(top))
        return show_found(showing, top);
    for (size_t i = 0; i < COUNT_OF(installation_parts); i++)
        if (path_join(part, top, installation_parts[i]) && !show_found(showing, part))
            return false;
    return true;
}

static bool show_program(const struct showing *showing, const char *link)
{
    char real[PATH_MAX];
    char folder[PATH_MAX];
    struct stat status;
    if (checked_stat(link, &status) < 0 || !S_ISREG(status.st_mode) || !(status.st_mode & S_IXUSR))
        return true;
    if (!private_home_follow(showing->files, link, real, showing->err))
        return false;
    if (!private_home_may_show(showing->files, real))
        return true;
    memcpy(folder, real, sizeof folder);
    path_to_parent(folder);
    return show_around(showing, folder) && show(showing, real, READ_ONLY);
}

/* The system's own folders are long, and have no links into a home. */
static bool show_linked_programs(const struct showing *showing, const char *path)
{
    bool may_have_some =
        path_is_within(path, showing->files->project->home) || !strcmp(path, "/usr/local/bin");
    AUTO_FOLDER DIR *folder = may_have_some ? checked_opendir(path) : NULL;
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char link[PATH_MAX];
        if (entry.type == DT_LNK && path_join(link, path, entry.name) &&
            !show_program(showing, link))
            return false;
    }
    return true;
}

static bool show_programs(const struct showing *showing, const char *folder)
{
    char real[PATH_MAX];
    if (!private_home_follow(showing->files, folder, real, showing->err))
        return false;
    return !real[0] || (show_around(showing, real) && show_found(showing, real) &&
                        (!view_shows_host(view_at(&showing->files->view, real)) ||
                         show_linked_programs(showing, real)));
}

/* Start-up files add ~/.local/bin, and expect what installers have put there. */
static bool show_search_path(const struct showing *showing)
{
    char path[PATH_MAX];
    const char *list = file_inputs_variable(showing->inputs, "PATH");
    struct span word;
    for (struct span rest = span_of(list ? list : ""); span_next_word(&rest, ":", &word);)
        if (word.data[0] == '/' &&
            text_format(path, sizeof path, "%.*s", (int)word.length, word.data) &&
            !show_programs(showing, path))
            return false;
    return !path_join(path, showing->files->project->home, ".local/bin") ||
           show_programs(showing, path);
}

/* Such a folder is often one of symlinks, and will be on PATH. */
static bool show_tools(const struct showing *showing)
{
    const struct settings *read = &showing->inputs->config->settings[OPTION_READ];
    char path[PATH_MAX];
    for (size_t i = 0; i < read->count; i++)
        if (!strcmp(read->items[i].source, ENTERED_TOOLS_SOURCE) &&
            (!show_linked_programs(showing, read->items[i].value) ||
             (path_join(path, read->items[i].value, "bin") &&
              !show_linked_programs(showing, path))))
            return false;
    return true;
}

bool private_home_add(struct file_plan *files, const struct file_inputs *inputs, struct error *err)
{
    struct showing showing = {files, inputs, err};
    return !files->is_private || inputs->backend.has_own_root ||
           (show_listed(&showing, toolchains, LAYERED) &&
            show_listed(&showing, downloads, LAYERED_OR_EMPTY) && show_search_path(&showing) &&
            show_tools(&showing));
}
