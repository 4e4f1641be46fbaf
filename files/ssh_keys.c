#include "files/ssh_keys.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/view_links.h"

#include <string.h>

enum {
    MOST_KEY_BYTES = 1 << 20,
    MOST_FOLDER_LEVELS = 2,
};

/* The name is not enough: it can be a mistake, or a link to something else. */
static bool is_public(const char *real)
{
    static const char *const types[] = {"ssh-ed25519", "ssh-rsa", "ssh-dss", "ssh-mldsa",
                                        "ecdsa-sha2-"};
    static const char *const secrets[] = {"PRIVATE KEY",
                                          "Private-Lines"}; /* the second is PuTTY's */
    struct stat status;
    AUTO_BUFFER struct buffer content = {.limit = MOST_KEY_BYTES};
    if (checked_stat(real, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size >= MOST_KEY_BYTES / 2 || !file_read(AT_FDCWD, real, &content))
        return false;
    struct span text = buffer_span(&content);
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        if (memmem(text.data, text.length, secrets[i], strlen(secrets[i])))
            return false;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (memmem(text.data, text.length, types[i], strlen(types[i])))
            return true;
    return false;
}

static bool show(struct file_plan *files, const struct given_paths *given, const char *path,
                 struct error *err)
{
    char real[PATH_MAX];
    if (!checked_realpath(path, real) || given_paths_hide(given, path) ||
        view_at(&files->view, real)->rank > RANK_LEVEL || !is_public(real))
        return true;
    return view_put_resolved(
        &files->view, (struct view_entry){VIEW_READ, path, .rank = RANK_USER, .is_optional = true},
        err);
}

static bool show_folder(struct file_plan *files, const struct given_paths *given, const char *path,
                        unsigned levels, struct error *err)
{
    AUTO_FOLDER DIR *folder = checked_opendir(path);
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char inner[PATH_MAX];
        bool is_named_so =
            text_ends_with(entry.name, ".pub") || !strcmp(entry.name, "allowed_signers");
        if (path_join(inner, path, entry.name) &&
            (entry.type == DT_DIR ? levels && !show_folder(files, given, inner, levels - 1, err)
                                  : is_named_so && !show(files, given, inner, err)))
            return false;
    }
    return true;
}

bool ssh_keys_show_public(struct file_plan *files, const struct given_paths *given,
                          struct error *err)
{
    char folder[PATH_MAX];
    return !files->project->home[0] || !path_join(folder, files->project->home, ".ssh") ||
           show_folder(files, given, folder, MOST_FOLDER_LEVELS, err);
}
