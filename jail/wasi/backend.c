#include "jail/wasi/backend.h"

#include "conf/ceiling.h"
#include "files/system_files.h"
#include "files/view_links.h"
#include "jail/environment.h"
#include "jail/jail.h"
#include "jail/outside_program.h"
#include "jail/plan_inputs.h"
#include "jail/supported_options.h"
#include "jail/wasi/unjailed.h"

#include <string.h>

#define WITHOUT_A_JAIL "with --backend wasi on a machine where the native jail cannot run"

static const enum option_id supported_options[] = {OPTIONS_OF_EVERY_JAIL, OPTIONS_OF_THE_PROXY,
                                                   OPTION_COUNT};

/* Found once, since the back end's tables depend on them. */
static struct {
    char runtime[PATH_MAX];   /* empty if there is none */
    char libraries[PATH_MAX]; /* the lib beside its bin, as conda has */
    const char *shown[24];    /* what the runtime needs of the host; no module sees it */
    struct error lack;        /* why the native jail cannot run */
} machine;

static void add_shown(const char *const *paths)
{
    size_t count = 0;
    while (machine.shown[count])
        count++;
    while (*paths && count + 1 < COUNT_OF(machine.shown))
        machine.shown[count++] = *paths++;
}

static void find_runtime(const struct file_backend *native)
{
    char *libraries = machine.libraries;
    add_shown(native->always_shown);
    add_shown(native->system_folders);
    if (!path_find_program("wasmtime", machine.runtime) &&
        !path_find_program("wasmer", machine.runtime)) {
        machine.runtime[0] = '\0';
        return;
    }
    bool has_libraries = realpath(machine.runtime, libraries) && path_to_parent(libraries) &&
                         !strcmp(path_basename(libraries), "bin") && path_to_parent(libraries) &&
                         path_append(libraries, "lib");
    add_shown((const char *[]){machine.runtime, has_libraries ? libraries : NULL, NULL});
}

/* It would make ~/.wasmer, and stop if it could not. */
static bool adapt_to_wasmer(struct plan *plan, struct error *err)
{
    plan->files.opens_all_for_writing = true;
    if (!environment_set(&plan->environment, "WASMER_DIR", "/"))
        return fail_memory(err);
    return plan->quiet || file_plan_add_notice(
                              &plan->files,
                              text_new("under wasmer, most modules reach the granted folders only "
                                       "by absolute paths\n  What they write elsewhere seems to "
                                       "work, and is gone when they end."),
                              err);
}

static bool take_runtime(struct plan *plan, struct error *err)
{
    if (!machine.runtime[0]) {
        error_set(err, "--backend wasi: there is no wasmtime or wasmer on PATH");
        return fail_advising(err, "Install one of them.");
    }
    memcpy(plan->wasi.runtime, machine.runtime, sizeof machine.runtime);
    return outside_program_check(&plan->files, machine.runtime, err) &&
           (!wasi_is_wasmer(&plan->wasi) || adapt_to_wasmer(plan, err));
}

static bool is_granted(const struct file_plan *files, const struct view_entry *entry)
{
    return view_shows_host(entry) &&
           (entry->rank == RANK_USER || strings_contain(&files->trees, entry->path) ||
            !strcmp(entry->path, files->project->workspace));
}

/* The view is sorted, so a folder comes before those in it, which need no grant of their own. */
static bool list_folders(struct wasi_plan *wasi, const struct file_plan *files, struct error *err)
{
    for (size_t i = 0; i < files->view.count; i++) {
        const struct view_entry *entry = files->view.entries[i];
        struct stat status;
        if (!is_granted(files, entry) || path_is_within_any(entry->path, &wasi->folders))
            continue;
        if (stat(entry->path, &status) < 0 || !S_ISDIR(status.st_mode))
            return fail(err, "--backend wasi can grant only folders, and %s is none", entry->path);
        if (!wasi_can_name(wasi, entry->path))
            return fail(err, "%s cannot be given %s, because of the colon",
                        path_basename(wasi->runtime), entry->path);
        if (!strings_add(&wasi->folders, entry->path))
            return fail_memory(err);
    }
    return true;
}

/* To the runtime alone, if the module lies outside the granted folders. */
static bool show_module(struct plan *plan, const struct config *config, struct error *err)
{
    char real[PATH_MAX];
    struct stat status;
    struct view *view = &plan->files.view;
    if (!plan->command || !realpath(plan->command[0], real) || stat(real, &status) < 0 ||
        !S_ISREG(status.st_mode) || view_at(view, real)->kind != VIEW_SCRATCH)
        return true;
    char path[PATH_MAX];
    return project_absolute_path(plan->files.project, plan->command[0], path, err) &&
           project_check_links(plan->files.project, path, &plan->files.trees, err) &&
           ceiling_check_path(config->admin, plan->files.project, OPTION_READ, real, err) &&
           view_put_resolved(view, (struct view_entry){.kind = VIEW_READ, .path = path}, err);
}

/* Compiled modules are machine code, so they go where no module and no other jail can write. */
static bool add_cache(struct plan *plan, struct error *err)
{
    const struct project *project = plan->files.project;
    char source[PATH_MAX];
    char *cache = plan->wasi.cache;
    if (strlen(project->home) < 2 || !path_join(cache, project->home, ".cache") ||
        view_at(&plan->files.view, cache)->kind != VIEW_SCRATCH ||
        !path_join(source, project->folder, "compiled-modules")) {
        cache[0] = '\0';
        return true;
    }
    struct view_entry entry = {VIEW_WRITE, cache, span_of(source), RANK_LEVEL, .is_own_copy = true};
    return view_put(&plan->files.view, entry, err);
}

static bool finish_in_jail(struct plan *plan, const struct plan_inputs *inputs, struct error *err)
{
    const struct config *config = inputs->files.config;
    plan->wasi.has_network = true;
    bool is_finished = take_runtime(plan, err) && list_folders(&plan->wasi, &plan->files, err) &&
                       show_module(plan, config, err) &&
                       (config_flag(config, OPTION_FRESH_HOME) || add_cache(plan, err)) &&
                       system_files_add(&plan->files.view, &inputs->files, err);
    view_sort(&plan->files.view);
    return is_finished;
}

static bool finish_without_jail(struct plan *plan, const struct plan_inputs *inputs,
                                struct error *err)
{
    const struct config *config = inputs->files.config;
    int first_line = (int)strcspn(machine.lack.text, "\n");
    if (!ceiling_admits_no_jail(config->admin))
        return fail(err, "%s does not permit a run without the native jail: %s", ADMIN_POLICY_FILE,
                    machine.lack.text);
    bool is_finished = take_runtime(plan, err) && list_folders(&plan->wasi, &plan->files, err) &&
                       show_module(plan, config, err) && unjailed_check(plan, err);
    view_sort(&plan->files.view);
    return is_finished &&
           file_plan_add_notice(&plan->files,
                                text_new("the native jail cannot run here (%.*s)\n  So only the "
                                         "runtime, Landlock and seccomp confine the module.",
                                         first_line, machine.lack.text),
                                err);
}

const struct backend *wasi_backend(void)
{
    static struct backend backend = {.files = {.has_own_root = true, .always_shown = machine.shown},
                                     .supported_options = supported_options};
    if (backend.finish_plan)
        return &backend;
    const struct backend *native = jail_backend();
    find_runtime(&native->files);
    if (jail_is_possible(&machine.lack)) {
        backend.files.can_mount = true;
        backend.files.guards_sockets = native->files.guards_sockets;
        backend.files.private_folders = native->files.private_folders;
        backend.weaknesses = native->weaknesses;
        backend.finish_plan = finish_in_jail;
    } else {
        backend.files.guards_sockets = true;
        backend.lacks_network = backend.lacks_live_changes = WITHOUT_A_JAIL;
        backend.weaknesses = "the WASI runtime runs without the native jail";
        backend.finish_plan = finish_without_jail;
        backend.launcher = &unjailed_launcher;
    }
    return &backend;
}
