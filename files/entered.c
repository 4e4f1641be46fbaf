#include "files/entered.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/layer/layer.h"
#include "files/view_links.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

#define NIX_STORE "/nix/store"
#define LIBRARIES ENTERED_FOLDER "/lib"

static bool host_has_store(void)
{
    AUTO_FOLDER DIR *store = opendir(NIX_STORE);
    return folder_next(store, &(struct folder_entry){0});
}

bool entered_take_nix_layer(const struct file_inputs *inputs, int *lock, struct error *err)
{
    struct layer layer;
    if (!config_flag(inputs->config, OPTION_NIX_STORE))
        return true;
    /* Two overlays must not share a layer. A plain folder is kept in order by Nix's own locks. */
    bool is_overlay = host_has_store();
    if (!layer_take(&layer, inputs->home_layer, LAYER_NIX_STORE, is_overlay ? LOCK_EX : LOCK_SH,
                    err))
        return err->code == EWOULDBLOCK &&
               fail(err, "another jail of this project is using its Nix store; join that one, or "
                         "give --fresh-home");
    *lock = layer.lock;
    return !is_overlay || layer_prepare(&layer, NIX_STORE, err);
}

static bool put_from(struct view *view, enum view_kind kind, const char *path, const char *source,
                     struct error *err)
{
    struct view_entry entry = {kind, path, span_of(source), RANK_FIXED,
                               .is_own_copy = kind != VIEW_READ};
    return view_put(view, entry, err);
}

static bool put_own(struct file_plan *files, const struct file_inputs *inputs, enum view_kind kind,
                    const char *path, const char *part, struct error *err)
{
    char source[PATH_MAX];
    return text_format(source, sizeof source, "%s/" LAYER_NIX_STORE "%s", inputs->home_layer, part)
               ? put_from(&files->view, kind, path, source, err)
               : fail(err, "the path of the state folder is too long");
}

/* Nothing can be mounted on a name that the host's root lacks, so the jail gets a copy of that. */
static bool copy_root(struct view *view, struct error *err)
{
    if (view_at(view, "/")->kind != VIEW_READ)
        return view_at(view, "/")->kind == VIEW_SCRATCH ||
               fail(err, "Nix needs a folder /nix; create it, or do without --write /");
    AUTO_FOLDER DIR *root = checked_opendir("/");
    if (!root)
        return fail_errno(err, "cannot list /");
    for (struct folder_entry entry; folder_next(root, &entry);) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "/%s", entry.name);
        if (view_at(view, path)->path[1] ||
            (entry.type != DT_DIR && entry.type != DT_REG && entry.type != DT_LNK))
            continue;
        struct view_entry shown = {VIEW_READ, path, .rank = RANK_LEVEL, .is_optional = true};
        if (!(entry.type == DT_LNK ? view_put_link(view, path, false, err)
                                   : view_put(view, shown, err)))
            return false;
    }
    return view_put(
        view, (struct view_entry){VIEW_SCRATCH, "/", span_of("0755"), .rank = RANK_FIXED}, err);
}

static bool add_empty_store(struct file_plan *files, const struct file_inputs *inputs,
                            struct error *err)
{
    return (checked_is_folder("/nix") || copy_root(&files->view, err)) &&
           put_from(&files->view, VIEW_SCRATCH, "/nix", "0755", err) &&
           put_own(files, inputs, VIEW_WRITE, NIX_STORE, "/upper", err);
}

/* The profiles hold nix itself and the channels, and the paranoid level would lack them. */
static bool add_store_over_hosts(struct file_plan *files, const struct file_inputs *inputs,
                                 struct error *err)
{
    static const char database[] = "/nix/var/nix/db";
    struct view_entry profiles = {VIEW_READ, "/nix/var/nix/profiles", .is_optional = true};
    if (!system_is_plain_path(NIX_STORE) || view_at(&files->view, NIX_STORE)->kind != VIEW_READ)
        return fail(err, "Nix needs " NIX_STORE " as it is by default: no symlink, and neither "
                         "hidden nor given to --write");
    return put_own(files, inputs, VIEW_LAYER, NIX_STORE, "", err) &&
           (!files->paranoid || view_put(&files->view, profiles, err)) &&
           (checked_access(database, R_OK | X_OK) < 0 ||
            view_at(&files->view, database)->kind == VIEW_HIDE ||
            put_from(&files->view, VIEW_READ, ENTERED_HOST_NIX_DATABASE, database, err));
}

static bool add_nix_store(struct file_plan *files, const struct file_inputs *inputs,
                          struct error *err)
{
    return put_own(files, inputs, VIEW_WRITE, ENTERED_NIX_STATE, "/state", err) &&
           (host_has_store() ? add_store_over_hosts : add_empty_store)(files, inputs, err);
}

/* sshd would give each terminal to that group, which the jail lacks, and then end the session. */
static bool leave_out_tty_group(struct view *view, struct error *err)
{
    static const char path[] = "/etc/group";
    AUTO_BUFFER struct buffer original = {0};
    AUTO_BUFFER struct buffer content = {0};
    if (view_at(view, path)->kind != VIEW_READ || !file_read(AT_FDCWD, path, &original))
        return true;
    struct span line;
    for (struct span rest = buffer_span(&original); span_next_word(&rest, "\n", &line);)
        if (!span_starts_nocase(line, "tty:"))
            buffer_format(&content, "%.*s\n", (int)line.length, line.data);
    return content.failed || buffer_length(&content) == buffer_length(&original) ||
           view_put(view,
                    (struct view_entry){VIEW_FILE, path, buffer_span(&content), .rank = RANK_LEVEL},
                    err);
}

static bool put_library(struct view *view, const char *name, const char *source, struct error *err)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    return path_join(path, LIBRARIES, name) && checked_realpath(source, real)
               ? put_from(view, VIEW_READ, path, real, err)
               : fail_errno(err, "cannot find %s", source);
}

/* An image may have an older C library than this program needs, or another one. */
static bool add_program_with_libraries(struct view *view, const char *program, struct error *err)
{
    static const char script[] = "#!/bin/sh\nexec " LIBRARIES "/loader --library-path " LIBRARIES
                                 " " LIBRARIES "/sandy-net \"$@\"\n";
    AUTO_STRINGS struct strings libraries = {0};
    if (!system_own_libraries(&libraries))
        return fail(err, "cannot list sandy-net's own libraries, which it needs in an image");
    for (size_t i = 0; i < libraries.count; i++)
        if (!put_library(view, i ? path_basename(libraries.items[i]) : "loader", libraries.items[i],
                         err))
            return false;
    struct view_entry starter = {VIEW_HIDE, ENTERED_PROGRAM, span_of(script), RANK_FIXED,
                                 .stand_in_mode = 0555};
    return put_library(view, "sandy-net", program, err) && view_put(view, starter, err);
}

static bool add_program(struct view *view, const struct file_inputs *inputs, struct error *err)
{
    char program[PATH_MAX];
    if (!system_own_path(program))
        return fail_errno(err, "cannot find sandy-net's own file");
    return inputs->backend.has_own_root ? add_program_with_libraries(view, program, err)
                                        : put_from(view, VIEW_READ, ENTERED_PROGRAM, program, err);
}

bool entered_add(struct file_plan *files, const struct file_inputs *inputs, struct error *err)
{
    const char *shared = config_value(inputs->config, OPTION_ENTER_FOLDER);
    if (!shared)
        return true;
    bool is_added =
        add_program(&files->view, inputs, err) &&
        put_from(&files->view, VIEW_WRITE, ENTERED_SHARED, shared, err) &&
        leave_out_tty_group(&files->view, err) &&
        (!config_flag(inputs->config, OPTION_NIX_STORE) || add_nix_store(files, inputs, err));
    view_sort(&files->view);
    return is_added;
}
