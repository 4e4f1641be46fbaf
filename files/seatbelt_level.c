#include "files/seatbelt_level.h"

#include "base/checked_stat.h"
#include "files/level.h"

#include <string.h>

/* Relative to the home folder. docs/platforms.md publishes this list. */
static const char *const credentials[] = {
    "Library/Keychains",
    "Library/Cookies",
    "Library/Safari",
    "Library/Mail",
    "Library/Messages",
    "Library/Containers",
    "Library/Group Containers",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Chromium",
    "Library/Application Support/BraveSoftware",
    "Library/Application Support/Microsoft Edge",
    "Library/Application Support/Firefox",
};

static bool put_own(struct view *view, const char *path, struct error *err)
{
    char real[PATH_MAX];
    return view_put(view,
                    (struct view_entry){VIEW_SCRATCH, checked_realpath(path, real) ? real : path,
                                        .rank = RANK_LEVEL},
                    err);
}

bool seatbelt_level_add_system(struct file_plan *files, struct error *err)
{
    static const char *const withheld[] = {"/dev", "/tmp", "/var/tmp", "/private/var/run",
                                           "/private/var/folders"};
    static const char *const system[] = {
        "/usr",
        "/bin",
        "/sbin",
        "/opt",
        "/etc",
        "/System/Library",
        "/System/Cryptexes",
        "/System/Volumes/Preboot/Cryptexes",
        "/Library/Apple",
        "/Library/Developer",
        "/Library/Frameworks",
        "/Library/Java",
        "/Applications/Xcode.app",
        "/var/db/timezone",
        "/var/db/xcode_select_link",
        "/var/select",
        "/nix/store",
    };
    struct view *view = &files->view;
    const char *home = files->project->home;
    if (!view_put(view,
                  (struct view_entry){files->paranoid ? VIEW_SCRATCH : VIEW_READ, "/",
                                      .rank = RANK_LEVEL},
                  err) ||
        (files->paranoid && strlen(home) > 1 && !put_own(view, home, err)))
        return false;
    for (size_t i = 0; i < COUNT_OF(withheld); i++)
        if (!put_own(view, withheld[i], err))
            return false;
    for (size_t i = 0; files->paranoid && i < COUNT_OF(system); i++)
        if (!level_show_if_missing(view, system[i], err))
            return false;
    return true;
}

bool seatbelt_level_open_state(struct file_plan *files, const char *path, struct error *err)
{
    return (files->is_dry || path_make_folders(path, 0700, err)) &&
           view_put(&files->view, (struct view_entry){VIEW_WRITE, path, .rank = RANK_FIXED}, err);
}

bool seatbelt_level_add_caches(struct file_plan *files, bool throwaway, struct error *err)
{
    char caches[PATH_MAX];
    struct layer *layer = &files->home_layer;
    if (files->paranoid)
        return true;
    if (!files->is_dry && !layer_take_home(layer, files->project, throwaway, err))
        return fail_advising(err, "Set SANDY_HOME to a writable folder.");
    if ((files->is_dry && !path_join(layer->path, files->project->folder, "home/0")) ||
        !path_join(caches, layer->path, "caches"))
        return fail(err, "the path of the state folder is too long");
    return seatbelt_level_open_state(files, caches, err);
}

bool seatbelt_level_hide_credentials(struct file_plan *files, struct error *err)
{
    for (size_t i = 0; files->project->home[0] && i < COUNT_OF(credentials); i++) {
        char path[PATH_MAX];
        if (path_join(path, files->project->home, credentials[i]) &&
            !file_plan_hide(files, path, RANK_LEVEL, err))
            return false;
    }
    return true;
}
