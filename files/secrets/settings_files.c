#include "files/secrets/settings_files.h"

#include "conf/values.h"

#include <ctype.h>
#include <string.h>

#define CONFIG "${XDG_CONFIG_HOME:-~/.config}"

/* docs/secrets.md describes these. */
static const char first_files[] = "/etc/{environment,profile,profile.d/*.sh,bash.bashrc,bashrc} "
                                  "/etc/{,zsh/}z{shenv,profile,shrc} ~/.{zshenv,profile}";

static const char *const usual_files[SETTINGS_KIND_COUNT] = {
    [SETTINGS_SHELL] =
        "~/.{bash_profile,bash_login,bashrc,bash_aliases,bash_logout,kshrc,mkshrc,cshrc,tcshrc} "
        "~/.{login,bashrc.d/*} $BASH_ENV $ENV ${ZDOTDIR:-~}/.z{shenv,profile,shrc,login,logout} "
        "~/.oh-my-{zsh,bash}/custom/*.*sh " CONFIG
        "/fish/{config.fish,fish_variables,conf.d/*.fish,functions/*.fish}",
    [SETTINGS_LINES] =
        "~/.{gitconfig,gitignore,gitignore_global,npmrc,yarnrc,yarnrc.yml,bunfig.toml,condarc} "
        "~/.{pip/pip.conf,gemrc,bundle/config,tool-versions,nvmrc,node-version,python-version} "
        "~/.{ruby-version,asdfrc,mise.toml,inputrc,editorconfig} $GIT_CONFIG_GLOBAL $GOENV "
        "$NPM_CONFIG_USERCONFIG $npm_config_userconfig $PIP_CONFIG_FILE "
        "${NVM_DIR:-~/.nvm}/versions/node/*/etc/npmrc $VIRTUAL_ENV/pip.conf $CONDA_PREFIX/.condarc "
        "${CARGO_HOME:-~/.cargo}/config{,.toml} ${GRADLE_USER_HOME:-~/.gradle}/gradle.properties "
        "$MISE_GLOBAL_CONFIG_FILE ${MISE_CONFIG_DIR:-" CONFIG "/mise}/{,conf.d/}*.toml " CONFIG
        "/{git/{config,ignore,attributes},pip/pip.conf,uv/uv.toml,go/env,pnpm/rc} " CONFIG
        "/{pnpm/config.yaml,pypoetry/config.toml,starship.toml}",
    [SETTINGS_XML] = "~/.m2/{settings,toolchains}.xml",
};

/* Keys of git, npm, pip and cargo that name a file without which the tool fails or works less. */
static const char public_keys[] = "excludesfile,attributesfile,template,templatedir,hookspath,"
                                  "allowedsignersfile,sslcainfo,sslcapath,cafile,cainfo,cert";

static bool add_list(struct settings_files *found, enum settings_kind kind, const char *list)
{
    struct span word;
    for (struct span rest = span_of(list ? list : ""); span_next_word(&rest, " ", &word);)
        if (!shell_paths_expand(&found->scope, word, &found->of[kind]))
            return false;
    return true;
}

bool settings_files_add_first(struct settings_files *found)
{
    return add_list(found, SETTINGS_SHELL, first_files);
}

bool settings_files_add_usual(struct settings_files *found)
{
    for (enum settings_kind kind = 0; kind < SETTINGS_KIND_COUNT; kind++)
        if (!add_list(found, kind, usual_files[kind]))
            return false;
    return true;
}

/* Git takes a relative path to start at the file that includes it. */
static bool add_value(struct settings_files *found, enum settings_kind kind, const char *path,
                      struct span value)
{
    char folder[PATH_MAX] = "";
    if (span_starts_nocase(value, "~/")) {
        text_format(folder, sizeof folder, "%s", found->scope.inputs->project->home);
        value = span_from(value, 2);
    } else if (!span_starts_nocase(value, "/")) {
        text_format(folder, sizeof folder, "%s", path);
        path_to_parent(folder);
    }
    return strings_adopt(&found->of[kind],
                         text_new("%s/%.*s", folder, (int)value.length, value.data));
}

static bool add_named_in_lines(struct settings_files *found, const char *path, struct span content)
{
    bool is_include = false;
    content = span_from(content, span_starts_nocase(content, "\xef\xbb\xbf") ? 3 : 0);
    for (struct span line; span_next_word(&content, "\r\n", &line);) {
        line = span_trim(line);
        if (span_starts_nocase(line, "[")) {
            is_include = span_starts_nocase(line, "[include");
            line = span_from(line, span_find(line, "]") + 1);
        }
        struct span key;
        struct span value;
        char name[32] = "";
        redact_split_setting(redact_without_comment(line), &key, &value);
        for (size_t i = 0; key.length < sizeof name && i < key.length; i++)
            name[i] = (char)tolower((unsigned char)key.data[i]);
        bool is_settings = is_include && !strcmp(name, "path");
        bool is_public = value_lists(public_keys, name) && span_find(value, "~/") == 0;
        if (value.length && (is_settings || is_public) &&
            !add_value(found, is_settings ? SETTINGS_LINES : SETTINGS_PUBLIC, path, value))
            return false;
    }
    return true;
}

bool settings_files_add_named_in(struct settings_files *found, enum settings_kind kind,
                                 const char *path, struct span content)
{
    if (kind == SETTINGS_LINES)
        return add_named_in_lines(found, path, content);
    return kind != SETTINGS_SHELL ||
           shell_paths_find(&found->scope, content, &found->of[SETTINGS_SHELL],
                            &found->of[SETTINGS_NAMED]);
}

void settings_files_clear(struct settings_files *found)
{
    strings_clear(&found->scope.assigned);
    for (enum settings_kind kind = 0; kind < SETTINGS_KIND_COUNT; kind++)
        strings_clear(&found->of[kind]);
}
