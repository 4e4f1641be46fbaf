#include "jail/darwin/scratch.h"

#include "base/fd.h"
#include "jail/environment.h"

#include <string.h>

/*
 * The home folder is read-only, so these lead into the project's state. xcrun_db is where Apple's
 * git and clang look up which program to run, so the jail must never write the host's.
 */
static const char *const cache_variables[] = {
    "XDG_CACHE_HOME", "npm_config_cache", "YARN_CACHE_FOLDER", "PIP_CACHE_DIR",
    "UV_CACHE_DIR",   "GOCACHE",          "GOMODCACHE",        "CLANG_MODULE_CACHE_PATH",
    "xcrun_db",
};

/* These know no proxy variable, and nothing can be captured on macOS. */
static bool wrap_ssh(int scratch)
{
    static const char *const names[] = {"ssh", "scp", "sftp"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char real[PATH_MAX];
        char quoted[2 * PATH_MAX];
        char path[16];
        AUTO_BUFFER struct buffer script = {0};
        if (!path_find_program(names[i], real))
            continue;
        buffer_format(
            &script, "#!/bin/sh\nexec %s -o 'ProxyCommand=\"$SANDY_NET\" connect %%h %%p' \"$@\"\n",
            text_shell_quote(quoted, sizeof quoted, real));
        text_format(path, sizeof path, "bin/%s", names[i]);
        if (script.failed || !file_create(scratch, path, 0755, buffer_span(&script)))
            return false;
    }
    return true;
}

static bool write_seeds(int scratch, const struct view *view)
{
    for (size_t i = 0; i < view->count; i++)
        if (view->entries[i]->kind == VIEW_SEED &&
            !file_create(scratch, path_basename(view->entries[i]->path), 0644,
                         view->entries[i]->content))
            return false;
    return true;
}

/* Under /tmp, because the path of a socket in it may have only 103 bytes. */
bool scratch_make(char path[PATH_MAX], const struct plan *plan, struct error *err)
{
    char made[] = "/tmp/sandy-net.XXXXXX";
    if (!mkdtemp(made) || !realpath(made, path))
        return fail_errno(err, "cannot make a folder in /tmp");
    AUTO_CLOSE int scratch = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (mkdirat(scratch, "tmp", 0700) == 0 && mkdirat(scratch, "home", 0700) == 0 &&
            mkdirat(scratch, "bin", 0700) == 0 && wrap_ssh(scratch) &&
            write_seeds(scratch, &plan->files.view)) ||
           fail_errno(err, "cannot fill %s", path);
}

static bool set_path(struct strings *environment, const char *name, const char *folder,
                     const char *below)
{
    char path[PATH_MAX];
    return path_join(path, folder, below) && environment_set(environment, name, path);
}

static bool replace_in_values(struct strings *environment, const char *old, const char *new)
{
    for (char **variable = environment->items; variable && *variable; variable++) {
        const char *at = strstr(*variable, old);
        char *changed =
            at ? text_new("%.*s%s%s", (int)(at - *variable), *variable, new, at + strlen(old))
               : NULL;
        if (at && !changed)
            return false;
        if (at) {
            free(*variable);
            *variable = changed;
        }
    }
    return true;
}

static bool point_at_folders(const struct file_plan *files, const char *scratch,
                             struct strings *environment)
{
    bool is_set = set_path(environment, "TMPDIR", scratch, "tmp") &&
                  set_path(environment, "TMP", scratch, "tmp") &&
                  set_path(environment, "TEMP", scratch, "tmp") &&
                  set_path(environment, "CLAUDE_CODE_TMPDIR", scratch, "tmp") &&
                  set_path(environment, "xcrun_db", scratch, "tmp/xcrun_db") &&
                  set_path(environment, "TMPPREFIX", scratch, "tmp/zsh") &&
                  (!files->paranoid || set_path(environment, "HOME", scratch, "home"));
    for (size_t i = 0; is_set && files->cache_folder[0] && i < COUNT_OF(cache_variables); i++)
        is_set = set_path(environment, cache_variables[i], files->cache_folder, cache_variables[i]);
    return is_set && replace_in_values(environment, TRUST_FOLDER, scratch);
}

/*
 * git gives a proxy's password to its credential helpers to store; an empty helper ends that for
 * this one URL. With the method named, it sends the token without being challenged first.
 */
static bool configure_git(struct strings *environment, uint16_t port)
{
    const char *users = environment_value(environment, "GIT_CONFIG_PARAMETERS");
    char *settings =
        text_new("%s%s'credential.http://127.0.0.1:%u.helper=' 'http.proxyAuthMethod=basic'", users,
                 *users ? " " : "", port);
    bool is_set = settings && environment_set(environment, "GIT_CONFIG_PARAMETERS", settings);
    free(settings);
    return is_set;
}

bool scratch_environment(const struct plan *plan, const struct seatbelt_run *run, const char *token,
                         struct strings *environment)
{
    for (size_t i = 0; i < plan->environment.count; i++)
        if (!strings_add(environment, plan->environment.items[i]))
            return false;
    char on_linux[32];
    char here[128];
    text_format(on_linux, sizeof on_linux, "//127.0.0.1:%u", PLAN_PROXY_PORT);
    text_format(here, sizeof here, "//sandy-net:%s@127.0.0.1:%u", token, run->proxy_port);
    const char *users_path = environment_value(environment, "PATH");
    char *path = text_new("%s/bin:%s", run->scratch, *users_path ? users_path : "/usr/bin:/bin");
    bool is_set = path && environment_set(environment, "PATH", path) &&
                  environment_set(environment, "SANDY_NET", run->program) &&
                  environment_set(environment, "NODE_USE_ENV_PROXY", "1") &&
                  configure_git(environment, run->proxy_port) &&
                  replace_in_values(environment, on_linux, here) &&
                  point_at_folders(&plan->files, run->scratch, environment);
    free(path);
    return is_set;
}
