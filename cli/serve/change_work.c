#include "cli/serve/change_work.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/folder.h"
#include "cli/apply.h"
#include "cli/diff.h"
#include "cli/discard.h"
#include "cli/held_changes.h"
#include "cli/overlay_changes.h"
#include "files/apply/baseline.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    READ_ATTEMPTS = 5 /* a running command may remove a file between two looks at it */
};

static bool read_mounted(struct review *review, const struct invocation *invocation,
                         struct error *err)
{
    if (!review_open_mounted(review, invocation, err))
        return false;
    for (int attempt = 1; !review_read(review, err); attempt++)
        if (attempt == READ_ATTEMPTS)
            return false;
    return true;
}

static bool diff(struct review *review, const struct invocation *invocation, enum change_part *part,
                 struct error *err)
{
    bool has_overlay = config_flag(&invocation->config, OPTION_OVERLAY);
    if (!(has_overlay ? read_mounted : review_select)(review, invocation, err) ||
        !diff_print(review, &invocation->project, true, err))
        return false;
    putchar('\0');
    *part = CHANGE_PART_PATCH;
    return diff_print(review, &invocation->project, false, err);
}

static bool apply(struct review *review, const struct invocation *invocation, bool is_forced,
                  struct error *err)
{
    if (config_flag(&invocation->config, OPTION_OVERLAY))
        return review_open(review, invocation, err) &&
               apply_review(review, (struct apply_manner){is_forced, .prints_json = true},
                            &(int){0}, err);
    struct held_review held = {&invocation->project, &review->selection, HELD_APPLY,
                               .visit = held_review_print_json};
    return review_select(review, invocation, err) && held_review_run(&held, err) &&
           (held.selected || !review->selection.count ||
            fail(err, "those paths name no held change"));
}

/* Whether the host's version would show again, or there is none. */
static bool can_uncover(const struct changes *changes, const char *path)
{
    char above[PATH_MAX];
    struct stat status;
    text_format(above, sizeof above, "%s", path);
    for (char *slash;
         changes_stat(changes->workspace, path, &status) && (slash = strrchr(above, '/'));) {
        *slash = '\0';
        AUTO_CLOSE int parent = folder_open_parent(changes->upper, above);
        AUTO_FOLDER DIR *folder = parent < 0 ? NULL : folder_open(parent, path_basename(above));
        if (!folder || system_is_opaque_folder(dirfd(folder)))
            return false;
    }
    return true;
}

static bool has_change_within(const struct changes *changes, const char *path)
{
    for (size_t i = 0; i < changes->count; i++)
        if (changes_path_is_within(changes->items[i].path, path))
            return true;
    return false;
}

/* Lists the selected paths that have changes, after checking that each can be dropped alone. */
static bool list_discarded(const struct review *review, struct strings *paths, struct error *err)
{
    const char *workspace = review->files.project->workspace;
    for (size_t i = 0; i < review->selection.count; i++) {
        const char *path = path_relative_to(review->selection.items[i], workspace);
        if (path[0] == '/' || !has_change_within(&review->changes, path))
            continue;
        if (!can_uncover(&review->changes, path))
            return fail(
                err,
                "the jail has removed or replaced a directory above %s; discard that directory",
                path);
        if (!strings_add(paths, path))
            return fail_memory(err);
    }
    return true;
}

static bool discard_paths(struct review *review, size_t *count, struct error *err)
{
    AUTO_STRINGS struct strings paths = {0};
    if (!review_read(review, err) || !list_discarded(review, &paths, err))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_CLOSE int parent = folder_open_parent(review->changes.upper, paths.items[i]);
        if (parent < 0 ? errno != ENOENT
                       : !folder_remove_tree(parent, path_basename(paths.items[i])))
            return fail_errno(err, "cannot discard %s", paths.items[i]);
    }
    *count = paths.count;
    return baseline_update(&review->layer, review->files.project->workspace, err);
}

static bool discard(struct review *review, const struct invocation *invocation, struct error *err)
{
    const char *workspace = invocation->project.workspace;
    bool has_overlay = config_flag(&invocation->config, OPTION_OVERLAY);
    struct held_review held = {&invocation->project, &review->selection, .action = HELD_DISCARD};
    size_t count = 0;
    if (!(has_overlay ? review_open : review_select)(review, invocation, err))
        return false;
    bool takes_all = !review->selection.count || path_is_within_any(workspace, &review->selection);
    return (!has_overlay || (takes_all ? discard_overlay(&review->layer, workspace, err)
                                       : discard_paths(review, &count, err))) &&
           held_review_run(&held, err) &&
           (takes_all || count || held.selected || fail(err, "there is no change at those paths"));
}

int change_work_do(const struct invocation *invocation, const struct change_order *order)
{
    struct invocation own = *invocation;
    char *no_paths[] = {NULL};
    own.rest = order->paths->count ? order->paths->items : no_paths;
    struct review review;
    struct error err;
    enum change_part part = CHANGE_PART_LIST;
    bool is_done = order->action == CHANGE_WORK_DIFF ? diff(&review, &own, &part, &err)
                   : order->action == CHANGE_WORK_APPLY
                       ? apply(&review, &own, order->is_forced, &err)
                       : discard(&review, &own, &err);
    for (; part < CHANGE_PART_ERROR; part++)
        putchar('\0');
    fputs(is_done ? "" : err.text, stdout);
    return review_close(&review,
                        command_flush_output(&err) && is_done ? EXIT_SUCCESS : EXIT_REFUSED, NULL);
}
