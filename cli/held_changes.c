#include "cli/held_changes.h"

#include "audit/json.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/agent/changes.h"
#include "files/held/exit.h"
#include "files/held/host.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool held_review_names(const struct project *project, const struct strings *selection,
                       const char *path)
{
    for (size_t i = 0; i < selection->count; i++)
        if (path_is_within(path, selection->items[i]) &&
            !path_is_within(project->directory, selection->items[i]))
            return true;
    return false;
}

static bool is_selected(const struct held_review *review, const char *path)
{
    return review->action == HELD_APPLY
               ? held_review_names(review->project, review->selection, path)
               : !review->selection->count || path_is_within_any(path, review->selection);
}

struct change held_review_describe(const char *path, struct snapshot_change change)
{
    return (struct change){.kind = !change.new  ? CHANGE_DELETED
                                   : change.old ? CHANGE_MODIFIED
                                                : CHANGE_ADDED,
                           .path = (char *)path,
                           .old_mode = change.old ? change.old->mode : 0,
                           .new_mode = change.new ? change.new->mode : 0};
}

void change_print_json(const struct change *change, bool is_protected, bool is_held)
{
    static const char *const kinds[] = {"added", "modified", "deleted"};
    mode_t mode = change->new_mode ? change->new_mode : change->old_mode;
    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "{\"change\":\"%s\",\"type\":\"%s\"", kinds[change->kind],
                  S_ISDIR(mode)   ? "folder"
                  : S_ISLNK(mode) ? "link"
                                  : "file");
    json_add_text(&line, "path", change->path);
    json_add_text(&line, "reason", change->refusal);
    printf("%.*s,\"protected\":%s,\"conflict\":%s,\"held\":%s}\n", (int)buffer_length(&line),
           buffer_span(&line).data, is_protected ? "true" : "false",
           change->conflicts ? "true" : "false", is_held ? "true" : "false");
}

bool held_review_print_json(const char *path, struct snapshot_change held, struct error *err)
{
    (void)err;
    struct change change = held_review_describe(path, held);
    change_print_json(&change, true, true);
    return true;
}

/* The folder above it may have gone since the jail made it. */
static bool apply_change(struct held_copy *copy, struct snapshot_change change)
{
    if (copy->host < 0) {
        char parent[PATH_MAX];
        text_format(parent, sizeof parent, "%s", copy->root);
        if (path_to_parent(parent) && mkdir(parent, ACCESSPERMS) == 0)
            copy->host = folder_open_parent(AT_FDCWD, copy->root);
    }
    return held_write_host(copy, change, 0) && held_copy_mark(copy, HELD_OUTSIDE, false) &&
           (change.new || held_host_remove_placeholder(copy));
}

static bool act(const struct held_review *review, struct held_copy *copy,
                struct snapshot_change change)
{
    if (review->action == HELD_APPLY)
        return apply_change(copy, change);
    return review->action == HELD_LEAVE ||
           held_write_jail(copy, (struct snapshot_change){change.path, change.new, change.old});
}

/* To discard is to change the jail's version into the host's, which needs that order. */
static bool next_change(const struct held_review *review, const struct held_versions *versions,
                        size_t *at, struct snapshot_change *change)
{
    if (review->action != HELD_DISCARD)
        return snapshot_next_change(&versions->base, &versions->jail, at, change);
    bool is_found = snapshot_next_change(&versions->jail, &versions->base, at, change);
    *change = (struct snapshot_change){change->path, change->new, change->old};
    return is_found;
}

static bool review_changes(struct held_review *review, struct held_copy *copy,
                           const struct held_versions *versions, struct error *err)
{
    struct snapshot_change change = {0};
    for (size_t at = 0; next_change(review, versions, &at, &change);) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s%s", copy->root, change.path);
        bool is_wanted = is_selected(review, path);
        review->selected += is_wanted;
        review->left += !is_wanted || review->action == HELD_LEAVE;
        if (is_wanted && !act(review, copy, change))
            return fail_errno(err, "cannot change %s", path);
        if (is_wanted && review->visit &&
            !review->visit(path_relative_to(path, review->project->workspace), change, err))
            return false;
    }
    return true;
}

/* A copy that cannot be compared counts as one change, which can only be discarded. */
static bool review_unreadable(struct held_review *review, const struct held_copy *copy,
                              bool is_alone, struct error *err)
{
    char shown[PATH_MAX];
    const char *cause = held_describe_error(errno);
    text_escape(shown, sizeof shown, copy->root, strlen(copy->root));
    bool is_wanted = is_selected(review, copy->root);
    review->selected += is_wanted;
    if (is_wanted && review->action == HELD_DISCARD && is_alone)
        return held_copy_delete(copy) || fail_errno(err, "cannot drop the copy of %s", shown);
    review->left++;
    if (is_wanted && review->action != HELD_LEAVE)
        return fail(err, "cannot compare %s with the jail's copy: %s", shown, cause);
    if (is_wanted)
        notice("cannot compare %s with the jail's copy: %s", shown, cause);
    return true;
}

/* The host's version is right, but a running jail could not give it its place. */
static bool apply_placeholder(struct held_review *review, const struct held_copy *copy,
                              struct error *err)
{
    if (review->action != HELD_APPLY || !is_selected(review, copy->root) ||
        !held_copy_has(copy, HELD_OUTSIDE) || held_host_look(copy) != HOST_PLACEHOLDER)
        return true;
    review->selected++;
    return held_host_restore(copy) || fail_errno(err, "cannot change %s", copy->root);
}

static bool review_copy(struct held_review *review, const struct held_store *store,
                        const char *root, bool is_alone, struct error *err)
{
    const struct held_losses losses = {held_print_loss, NULL};
    AUTO_HELD_COPY struct held_copy copy;
    AUTO_HELD_VERSIONS struct held_versions versions = {0};
    if (!held_copy_open(&copy, store, root, false) || (is_alone && !held_host_restore(&copy)))
        return fail_errno(err, "cannot use the held copy of %s", root);
    if (!held_sync(&copy, losses, &versions))
        return review_unreadable(review, &copy, is_alone, err);
    if (!review_changes(review, &copy, &versions, err) || !apply_placeholder(review, &copy, err))
        return false;
    if (review->action == HELD_LEAVE)
        return true;
    (void)!(held_copy_mark(&copy, HELD_REPORTED, false) &&
            held_copy_mark(&copy, HELD_SEARCHED, false));
    if (is_alone && held_sync(&copy, losses, &versions))
        held_exit_drop_if_unused(&copy, &versions);
    return true;
}

static bool review_agent_change(void *context, const struct agent_change *change, struct error *err)
{
    struct held_review *review = context;
    bool is_wanted = is_selected(review, change->path);
    review->selected += is_wanted;
    review->left += !is_wanted || review->action == HELD_LEAVE;
    if (!is_wanted)
        return true;
    return (review->action != HELD_APPLY || agent_change_apply(change, err)) &&
           (review->action != HELD_DISCARD || agent_change_discard(change, err)) &&
           (!review->visit ||
            review->visit(path_relative_to(change->path, review->project->workspace), change->file,
                          err));
}

bool held_review_run(struct held_review *review, struct error *err)
{
    struct held_store store;
    AUTO_STRINGS struct strings roots = {0};
    review->selected = review->left = 0;
    static const enum agent_purpose purposes[] = {[HELD_LEAVE] = AGENT_TO_LOOK,
                                                  [HELD_APPLY] = AGENT_TO_APPLY,
                                                  [HELD_DISCARD] = AGENT_TO_DISCARD};
    struct agent_visitor agents = {review_agent_change, review, purposes[review->action]};
    if (!agent_changes_visit_all(review->project, agents, err) ||
        !held_store_open(&store, review->project->folder, err))
        return false;
    if (store.folder < 0)
        return true;
    bool is_fine = (held_store_lock(&store) && held_store_list(&store, &roots)) ||
                   fail_errno(err, "cannot read the held changes");
    AUTO_CLOSE int exclusion = held_store_exclude_jails(&store);
    for (size_t i = 0; is_fine && i < roots.count; i++)
        is_fine = review_copy(review, &store, roots.items[i], exclusion >= 0, err);
    fd_close(&exclusion);
    held_store_close(&store);
    return is_fine;
}
