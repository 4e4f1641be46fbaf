#include "files/layer/home_entries.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "conf/values.h"
#include "files/view_links.h"

#include <errno.h>
#include <string.h>

/* Each names a folder that holds only what a tool has downloaded or built. */
static const char cache_variables[] =
    "XDG_CACHE_HOME,GOMODCACHE,GOCACHE,GOBIN,CARGO_HOME,RUSTUP_HOME,PNPM_HOME,GRADLE_USER_HOME,"
    "MAVEN_USER_HOME,UV_CACHE_DIR,UV_TOOL_DIR,UV_PYTHON_INSTALL_DIR,PIP_CACHE_DIR,"
    "npm_config_cache,NPM_CONFIG_CACHE,YARN_CACHE_FOLDER,NVM_DIR,PYENV_ROOT";

/* Users make these symlinks to folders that they keep out of backups. */
static const char movable_caches[] = ".cache,.npm,.cargo,.rustup,.m2,.gradle";

struct planning {
    struct view *view;
    const struct project *project;
    struct strings tool_folders; /* in the home, under a name without a dot */
    struct error *err;
};

static bool add_tool_folder(struct planning *planning, struct span folder, const char *below)
{
    const char *home = planning->project->home;
    const char *workspace = planning->project->workspace;
    char path[PATH_MAX];
    char real[PATH_MAX];
    if (!span_starts_nocase(folder, "/") ||
        !text_format(path, sizeof path, "%.*s%s", (int)folder.length, folder.data, below) ||
        (!path_resolve(path, real, NULL) && errno != ENOENT))
        return true;
    bool is_needed = path_is_within(real, home) && path_relative_to(real, home)[0] != '.' &&
                     (!path_is_within(real, workspace) || path_is_within(home, workspace));
    return !is_needed || strings_add(&planning->tool_folders, real) || fail_memory(planning->err);
}

/* Not all of it: `src` is where people have kept their projects. */
static bool add_go_path(struct planning *planning, struct span list)
{
    struct span first;
    return !span_next_word(&list, ":", &first) ||
           (add_tool_folder(planning, first, "/pkg") && add_tool_folder(planning, first, "/bin"));
}

static bool add_variable(struct planning *planning, struct span assignment)
{
    char name[32];
    size_t length = span_find(assignment, "=");
    if (length == assignment.length || length >= sizeof name)
        return true;
    text_format(name, sizeof name, "%.*s", (int)length, assignment.data);
    struct span value = span_from(assignment, length + 1);
    if (!strcmp(name, "GOPATH"))
        return add_go_path(planning, value);
    return !value_lists(cache_variables, name) || add_tool_folder(planning, value, "");
}

/* What `go env -w` has stored. */
static bool add_go_settings(struct planning *planning, const struct file_inputs *inputs)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    const char *moved = file_inputs_variable(inputs, "XDG_CONFIG_HOME");
    if (!(moved && moved[0] == '/' ? path_join(path, moved, "go/env")
                                   : path_join(path, inputs->project->home, ".config/go/env")))
        return true;
    AUTO_CLOSE int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0 || !fd_read_all(file, &content))
        return true;
    struct span line;
    for (struct span rest = buffer_span(&content); span_next_word(&rest, "\r\n", &line);)
        if (!add_variable(planning, line))
            return false;
    return true;
}

static bool find_tool_folders(struct planning *planning, const struct file_inputs *inputs,
                              DIR *home)
{
    for (char *const *variable = inputs->environment; variable && *variable; variable++)
        if (!add_variable(planning, span_of(*variable)))
            return false;
    for (struct folder_entry entry; folder_next(home, &entry);) {
        char path[PATH_MAX];
        bool is_go = !strcmp(entry.name, "go");
        if ((is_go || (entry.type == DT_LNK && value_lists(movable_caches, entry.name))) &&
            path_join(path, inputs->project->home, entry.name) &&
            !(is_go ? add_go_path(planning, span_of(path))
                    : add_tool_folder(planning, span_of(path), "")))
            return false;
    }
    return add_go_settings(planning, inputs);
}

static bool leads_to_tool_folder(const struct planning *planning, const char *path)
{
    for (size_t i = 0; i < planning->tool_folders.count; i++)
        if (path_is_within(planning->tool_folders.items[i], path))
            return true;
    return false;
}

static bool add_entries(const struct planning *planning, const char *parent, DIR *folder);

static bool add_entry(const struct planning *planning, const char *path, unsigned type,
                      bool is_dotfile)
{
    if (type == DT_LNK)
        return view_put_link(planning->view, path, true, planning->err);
    bool is_layered = is_dotfile || strings_contain(&planning->tool_folders, path);
    if (!is_layered && type == DT_DIR && leads_to_tool_folder(planning, path)) {
        AUTO_FOLDER DIR *folder = folder_open(AT_FDCWD, path);
        if (folder)
            return add_entries(planning, path, folder);
    }
    struct view_entry shown = {VIEW_READ, path, .is_optional = true, .is_fallback = is_layered};
    return view_put(planning->view, shown, planning->err);
}

static bool add_entries(const struct planning *planning, const char *parent, DIR *folder)
{
    bool is_home = !strcmp(parent, planning->project->home);
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char path[PATH_MAX];
        if (path_join(path, parent, entry.name) && entry.type != DT_SOCK && entry.type != DT_FIFO &&
            !add_entry(planning, path, entry.type, is_home && entry.name[0] == '.'))
            return false;
    }
    return true;
}

bool home_entries_add(struct view *view, const struct file_inputs *inputs, struct error *err)
{
    struct planning planning = {view, inputs->project, .err = err};
    AUTO_FOLDER DIR *home = folder_open(AT_FDCWD, inputs->project->home);
    if (!home)
        return true;
    bool is_added = find_tool_folders(&planning, inputs, home);
    errno = 0; /* the only sign of its failure */
    rewinddir(home);
    checked_note(!errno);
    is_added = is_added && add_entries(&planning, inputs->project->home, home);
    strings_clear(&planning.tool_folders);
    return is_added;
}
