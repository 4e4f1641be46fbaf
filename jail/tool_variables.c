#include "jail/tool_variables.h"

#include "base/fd.h"

#include <string.h>

/* NULL if it is not set. */
static const char *find(const struct strings *environment, const char *name)
{
    for (size_t i = 0; i < environment->count; i++) {
        const char *variable = environment->items[i];
        if (text_starts_with(variable, name) && variable[strlen(name)] == '=')
            return variable + strlen(name) + 1;
    }
    return NULL;
}

static const char *value_of(const struct strings *environment, const char *name)
{
    const char *value = find(environment, name);
    return value ? value : "";
}

/* A folder of the XDG Base Directory Specification, as the jail will find it. */
static bool locate(char *path, const struct strings *environment, const char *variable,
                   const char *usual, const char *name)
{
    const char *moved = value_of(environment, variable);
    return *moved ? path_join(path, moved, name)
                  : text_format(path, PATH_MAX, "%s/%s/%s", value_of(environment, "HOME"), usual,
                                name);
}

static bool chooses_store(const char *path)
{
    AUTO_BUFFER struct buffer content = {0};
    struct stat status;
    /* A jail can leave a link to a device or FIFO here, and opening one has effects. */
    AUTO_CLOSE int file = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                              ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                              : -1;
    if (file < 0 || !fd_read_all(file, &content))
        return false;
    struct span line;
    for (struct span rest = buffer_span(&content); span_next_word(&rest, "\r\n", &line);) {
        struct span key;
        if (span_next_word(&line, "\xEF\xBB\xBF \t\"':=", &key) &&
            (span_equals(key, "storeDir") || span_equals(key, "store-dir")))
            return true;
    }
    return false;
}

/* The variable would win over these files. */
static bool has_chosen_pnpm_store(const struct strings *environment, const struct project *project)
{
    char path[PATH_MAX];
    if (find(environment, "pnpm_config_store_dir") || find(environment, "PNPM_CONFIG_STORE_DIR") ||
        (locate(path, environment, "XDG_CONFIG_HOME", ".config", "pnpm/config.yaml") &&
         chooses_store(path)))
        return true;
    for (char folder[PATH_MAX] = ""; project_next_folder(project, folder);)
        if (path_join(path, folder, "pnpm-workspace.yaml") && chooses_store(path))
            return true;
    return false;
}

/*
 * From version 11, pnpm would make a store inside the project. It records the store's path in
 * node_modules, and then refuses to work there on the other side of the jail.
 */
static bool keep_pnpm_store(struct strings *environment, const struct project *project)
{
    char store[PATH_MAX];
    const char *moved = value_of(environment, "PNPM_HOME");
    bool is_known = *moved
                        ? path_join(store, moved, "store")
                        : locate(store, environment, "XDG_DATA_HOME", ".local/share", "pnpm/store");
    return !is_known || !*value_of(environment, "HOME") ||
           has_chosen_pnpm_store(environment, project) ||
           strings_adopt(environment, text_new("pnpm_config_store_dir=%s", store));
}

/* uv copies anyway, but warns. Symlinks into the layer would lead nowhere outside. */
bool tool_variables_add(struct strings *environment, const struct file_inputs *inputs)
{
    return !inputs->backend.can_mount ||
           (keep_pnpm_store(environment, inputs->project) &&
            (find(environment, "UV_LINK_MODE") || strings_add(environment, "UV_LINK_MODE=copy")));
}
