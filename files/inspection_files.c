#include "files/inspection_files.h"

#include "base/checked_stat.h"
#include "ca/ca_source.h"
#include "ca/nss_store.h"
#include "conf/npmrc.h"
#include "conf/pac_setting.h"
#include "conf/request_policy.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* A pipe, as from <(...), has been read by now and has no name to hide. */
static bool hide(struct file_plan *files, const char *given, struct error *err)
{
    char path[PATH_MAX];
    struct stat status;
    return project_absolute_path(files->project, given, path, err) &&
           (checked_stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
            file_plan_hide(files, path, RANK_FIXED, err));
}

static void protect(struct file_plan *files, const char *given)
{
    char path[PATH_MAX];
    if (given && *given && project_absolute_path(files->project, given, path, &(struct error){0}))
        protection_add(&files->protection, path);
}

/* A line there can bind any variable to any host. */
static void protect_npmrc(struct file_plan *files)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    if (!npmrc_locate(files->project, path))
        return;
    if ((path_resolve(path, real, NULL) || errno == ENOENT) &&
        npmrc_counts(files->project, path, real) &&
        (view_writes_host(view_at(&files->view, path)) ||
         view_writes_host(view_at(&files->view, real))))
        protection_add(&files->protection, path);
}

static bool protect_trusted(struct file_plan *files, const struct file_inputs *inputs,
                            struct error *err)
{
    AUTO_STRINGS struct strings named = {0};
    if (!ca_source_list_trusted(inputs->config, files->project, &named, err))
        return false;
    for (size_t i = 0; i < named.count; i++)
        protect(files, named.items[i]);
    protect(files, pac_setting_path(config_value(inputs->config, OPTION_UPSTREAM_PAC)));
    if (!request_policy_needs_ca(inputs->config))
        return true;
    for (const char *const *variable = bundle_variables; *variable; variable++)
        protect(files, file_inputs_variable(inputs, *variable));
    protect(files, config_value(inputs->config, OPTION_CA_CERT));
    const char *folders = file_inputs_variable(inputs, "SSL_CERT_DIR");
    struct span word;
    for (struct span rest = span_of(folders ? folders : ""); span_next_word(&rest, ":", &word);) {
        char folder[PATH_MAX];
        text_format(folder, sizeof folder, "%.*s", (int)word.length, word.data);
        protect(files, folder);
    }
    return true;
}

bool inspection_files_protect(struct file_plan *files, const struct file_inputs *inputs,
                              struct error *err)
{
    const struct settings *keys = &inputs->config->settings[OPTION_CA_KEY];
    const struct settings *secrets = &inputs->config->settings[OPTION_SECRET_FILE];
    for (size_t i = 0; i < keys->count; i++)
        if (!hide(files, keys->items[i].value, err))
            return false;
    for (size_t i = 0; i < secrets->count; i++)
        if (!hide(files, strchr(secrets->items[i].value, '=') + 1, err))
            return false;
    if (config_flag(inputs->config, OPTION_AUTO_SECRETS))
        protect_npmrc(files);
    return protect_trusted(files, inputs, err);
}

static bool put(struct view *view, enum view_kind kind, const char *folder, const char *name,
                struct span content, struct error *err)
{
    char path[PATH_MAX];
    return path_join(path, folder, name)
               ? view_put(view,
                          (struct view_entry){kind, path, content, RANK_LEVEL, .is_optional = true},
                          err)
               : fail_errno(err, "cannot put %s in %s", name, folder);
}

static bool cover(struct view *view, const char *path, struct span content, struct error *err)
{
    char real[PATH_MAX];
    return !checked_realpath(path, real) || !view_shows_host(view_at(view, real)) ||
           view_put(view, (struct view_entry){VIEW_FILE, real, content, .rank = RANK_LEVEL}, err);
}

/* It goes inside the cover that hides the user's own. The mount point is made in the home layer. */
static bool add_nss_store(struct file_plan *files, const struct file_inputs *inputs,
                          struct error *err)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    struct view *view = &files->view;
    if (!inputs->stores->of[STORE_NSS_CERTIFICATES].length || !files->project->home[0] ||
        !path_join(path, files->project->home, ".pki"))
        return true;
    if (!path_resolve(path, real, NULL) && view_at(view, real)->is_home &&
        path_join(path, inputs->home_layer, "upper/.pki") &&
        !strings_add(&files->folders_to_make, path))
        return fail_memory(err);
    if (!view_put(view, (struct view_entry){VIEW_HIDE, real, .rank = RANK_LEVEL}, err) ||
        !path_append(real, "nssdb"))
        return false;
    struct view_entry folder = {VIEW_SCRATCH, real, span_of("0700"), RANK_LEVEL,
                                .is_optional = true};
    return view_put(view, folder, err) &&
           put(view, VIEW_SEED, real, NSS_CERTIFICATES_FILE,
               inputs->stores->of[STORE_NSS_CERTIFICATES], err) &&
           put(view, VIEW_SEED, real, NSS_KEYS_FILE, inputs->stores->of[STORE_NSS_KEYS], err);
}

static bool cover_systems_stores(struct file_plan *files, const struct file_inputs *inputs,
                                 struct error *err)
{
    struct view *view = &files->view;
    for (const char *const *path = bundle_system_paths; *path; path++)
        if (!cover(view, *path, inputs->stores->of[STORE_SYSTEM], err))
            return false;
    return (!inputs->java_store[0] ||
            cover(view, inputs->java_store, inputs->stores->of[STORE_JAVA], err)) &&
           add_nss_store(files, inputs, err);
}

bool inspection_files_add(struct file_plan *files, const struct file_inputs *inputs,
                          struct error *err)
{
    struct view *view = &files->view;
    view->shared = inputs->stores->image;
    return put(view, VIEW_SEED, TRUST_FOLDER, TRUST_FILE_ALL, inputs->stores->of[STORE_ALL], err) &&
           put(view, VIEW_SEED, TRUST_FOLDER, TRUST_FILE_EXTRA, inputs->stores->of[STORE_EXTRA],
               err) &&
           put(view, VIEW_SEED, TRUST_FOLDER, TRUST_FILE_JAVA, inputs->stores->of[STORE_JAVA],
               err) &&
           (!inputs->backend.can_mount || cover_systems_stores(files, inputs, err));
}
