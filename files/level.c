#include "files/level.h"

#include "base/checked_stat.h"
#include "base/folder.h"
#include "ca/bundle.h"
#include "conf/presets.h"
#include "files/seatbelt_level.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Relative to the home folder. docs/files.md publishes this list, and a test compares the two. */
static const char *const credentials[] = {
    ".ssh",
    ".gnupg",
    ".password-store",
    ".netrc",
    ".git-credentials",
    ".config/git/credentials",
    ".config/gh",
    ".config/glab-cli",
    ".config/hub",
    ".aws",
    ".azure",
    ".config/gcloud",
    ".boto",
    ".s3cfg",
    ".oci",
    ".config/doctl",
    ".config/rclone",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
    ".kube",
    ".docker/config.json",
    ".config/containers/auth.json",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".pypirc",
    ".pgpass",
    ".config/op",
    ".config/sops",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".pki",
    ".local/share/pki",
    ".Xauthority",
    ".mozilla",
    ".config/mozilla",
    ".librewolf",
    ".thunderbird",
    ".config/google-chrome",
    ".config/chromium",
    ".config/BraveSoftware",
    ".config/microsoft-edge",
    ".config/vivaldi",
    ".config/opera",
    "snap/firefox",
    "snap/chromium",
    ".var/app",
    ".sandy",
};
static const char *const ssh_exceptions[] = {".ssh/config", ".ssh/known_hosts"};

static const char *const fallback_caches[] = {
    ".cache", ".npm", ".cargo/registry", ".cargo/git", ".m2/repository", ".gradle/caches", "go/pkg",
};

static bool put_link(struct view *view, const char *path, bool is_fallback, struct error *err)
{
    char target[PATH_MAX];
    ssize_t length = checked_readlink(path, target, sizeof target);
    struct view_entry link = {
        VIEW_LINK, path, {target, (size_t)length}, .is_fallback = is_fallback};
    return length <= 0 || view_put(view, link, err);
}

bool level_put_resolved(struct view *view, struct view_entry entry, struct error *err)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    if (!path_resolve(entry.path, real, &links))
        return true;
    for (size_t i = 0; i < links.count; i++)
        if (!put_link(view, links.items[i], false, err))
            return false;
    entry.path = real;
    return view_put(view, entry, err);
}

bool level_show_if_missing(struct view *view, const char *path, struct error *err)
{
    char real[PATH_MAX];
    if (!checked_realpath(path, real))
        return true;
    bool is_missing =
        view_at(view, real)->kind == VIEW_SCRATCH && strcmp(view_at(view, real)->path, real) != 0;
    return level_put_resolved(
        view, (struct view_entry){is_missing ? VIEW_READ : VIEW_LINK, path, .is_optional = true},
        err);
}

/* WSL keeps the sockets of its desktop and of other distributions there. */
static bool hide_wsl(struct file_plan *files, struct error *err)
{
    return checked_access("/run/WSL", F_OK) < 0 ||
           (file_plan_hide(files, "/mnt/wsl", RANK_LEVEL, err) &&
            file_plan_hide(files, "/mnt/wslg", RANK_LEVEL, err));
}

bool level_add_system(struct file_plan *files, struct error *err)
{
    struct view *view = &files->view;
    bool paranoid = files->paranoid;
    static const char *const system[] = {
        "/run/current-system",
        "/run/opengl-driver",
        "/nix/store", /* at every level */
        "/usr",
        "/bin",
        "/sbin",
        "/lib",
        "/lib32",
        "/lib64",
        "/libx32",
        "/etc",
        "/opt",
        "/sys",
    };
    char runtime[32];
    text_format(runtime, sizeof runtime, "/run/user/%u", getuid());
    const struct view_entry own[] = {
        {paranoid ? VIEW_SCRATCH : VIEW_READ, "/", span_of(paranoid ? "0755" : ""),
         .rank = RANK_LEVEL},
        {VIEW_DEVICES, "/dev", .rank = RANK_FIXED},
        {VIEW_PROCESSES, "/proc", .rank = RANK_FIXED},
        {VIEW_SCRATCH, "/dev/shm", span_of("1777"), .rank = RANK_LEVEL},
        {VIEW_SCRATCH, "/run", span_of("0755"), .rank = RANK_FIXED},
        {VIEW_SCRATCH, runtime, span_of("0700"), .rank = RANK_LEVEL},
        {VIEW_SCRATCH, "/tmp", span_of("1777"), .rank = RANK_LEVEL},
        {VIEW_SCRATCH, "/var/tmp", span_of("1777"), .rank = RANK_LEVEL, .is_optional = true},
    };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (!view_put(view, own[i], err))
            return false;
    for (size_t i = 0; i < (paranoid ? COUNT_OF(system) : 3); i++)
        if (!level_show_if_missing(view, system[i], err))
            return false;
    return hide_wsl(files, err);
}

static bool show_named_by(struct view *view, const char *variable, struct error *err)
{
    const char *path = getenv(variable);
    return !path || path[0] != '/' || level_show_if_missing(view, path, err);
}

bool level_add_user_certificates(struct view *view, struct error *err)
{
    for (const char *const *variable = bundle_variables; *variable; variable++)
        if (!show_named_by(view, *variable, err))
            return false;
    return show_named_by(view, "SSL_CERT_DIR", err);
}

/* Names without a dot hold the user's work, and a change to it must not vanish into the layer. */
static bool add_home_entries(struct view *view, const char *home, struct error *err)
{
    AUTO_FOLDER DIR *folder = folder_open(AT_FDCWD, home);
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char path[PATH_MAX];
        struct view_entry shown = {VIEW_READ, path, .is_optional = true,
                                   .is_fallback = entry.name[0] == '.'};
        if (!path_join(path, home, entry.name) || entry.type == DT_SOCK || entry.type == DT_FIFO)
            continue;
        if (!(entry.type == DT_LNK ? put_link(view, path, true, err) : view_put(view, shown, err)))
            return false;
    }
    return true;
}

static bool add_fallback_caches(struct file_plan *files, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(fallback_caches); i++) {
        char path[PATH_MAX];
        char source[PATH_MAX];
        if (!path_join(path, files->project->home, fallback_caches[i]) ||
            !text_format(source, sizeof source, "%s/caches/%s", files->home_layer.path,
                         fallback_caches[i]))
            continue;
        struct view_entry cache = {VIEW_WRITE,          path,
                                   span_of(source),     RANK_LEVEL,
                                   .is_optional = true, .is_fallback = true};
        if (!view_put(&files->view, cache, err))
            return false;
    }
    return true;
}

bool level_add_home(struct file_plan *files, bool throwaway, struct error *err)
{
    const char *home = files->project->home;
    if (strlen(home) < 2 || map_get(&files->view.by_path, span_of(home)))
        return true;
    if (files->paranoid)
        return view_put(
            &files->view,
            (struct view_entry){VIEW_SCRATCH, home, span_of("0700"), .rank = RANK_LEVEL}, err);
    if (!files->is_dry && (!layer_take_home(&files->home_layer, files->project, throwaway, err) ||
                           !layer_prepare(&files->home_layer, home, err)))
        return fail_advising(err, "Set SANDY_HOME to a writable folder.");
    struct view_entry layer = {VIEW_LAYER, home, span_of(files->home_layer.path), RANK_LEVEL,
                               .is_home = true};
    return view_put(&files->view, layer, err) && add_home_entries(&files->view, home, err) &&
           add_fallback_caches(files, err);
}

/* A link is made anew, and leads to its target only if the jail may see that. */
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
        return put_link(&files->view, real, false, err);
    return view_put(&files->view,
                    (struct view_entry){VIEW_READ, real, .rank = RANK_LEVEL, .is_optional = true},
                    err);
}

/* Keys are often links into a folder of dotfiles, and variables can move whole stores. */
static bool hide_moved_credentials(struct file_plan *files, struct error *err)
{
    static const char *const variables[] = {"GNUPGHOME", "KUBECONFIG",
                                            "AWS_SHARED_CREDENTIALS_FILE",
                                            "GOOGLE_APPLICATION_CREDENTIALS", "PASSWORD_STORE_DIR"};
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        struct span word;
        for (struct span rest = span_of(value ? value : ""); span_next_word(&rest, ":", &word);)
            if (word.data[0] == '/' &&
                text_format(path, sizeof path, "%.*s", (int)word.length, word.data) &&
                !file_plan_hide(files, path, RANK_LEVEL, err))
                return false;
    }
    const char *settings = getenv("XDG_CONFIG_HOME");
    for (size_t i = 0; settings && settings[0] == '/' && i < COUNT_OF(credentials); i++)
        if (text_starts_with(credentials[i], ".config/") &&
            path_join(path, settings, credentials[i] + strlen(".config/")) &&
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

bool level_hide_credentials(struct file_plan *files, struct error *err)
{
    const char *home = files->project->home;
    for (size_t i = 0; home[0] && i < COUNT_OF(credentials); i++) {
        char path[PATH_MAX];
        if (path_join(path, home, credentials[i]) && !file_plan_hide(files, path, RANK_LEVEL, err))
            return false;
    }
    for (size_t i = 0; home[0] && !files->paranoid && i < COUNT_OF(ssh_exceptions); i++)
        if (!add_ssh_exception(files, ssh_exceptions[i], err))
            return false;
    return hide_moved_credentials(files, err);
}

bool level_add_agent(struct file_plan *files, struct error *err)
{
    const char *agent = config_value(files->config, OPTION_AGENT);
    char *source = files->agent_folder;
    if (!agent)
        return true;
    if (!text_format(source, PATH_MAX, "%s/agents/%s", files->project->state, agent))
        return fail(err, "the path of the state folder is too long");
    if (files->uses_seatbelt)
        return seatbelt_level_open_state(files, source, err);
    return view_put(
        &files->view,
        (struct view_entry){VIEW_WRITE, AGENT_FOLDER_IN_JAIL, span_of(source), .rank = RANK_FIXED},
        err);
}
