#include "cli/discard.h"

#include "cli/confirm.h"
#include "cli/held_changes.h"
#include "cli/overlay_changes.h"

#include "files/apply/staging.h"

/* An apply that was killed has left copies on the host. An overlay that cannot be read goes too. */
bool discard_overlay(const struct layer *layer, const char *workspace, struct error *err)
{
    struct changes changes;
    (void)!changes_read(&changes, layer, workspace, err);
    staging_clear(&changes);
    changes_clear(&changes);
    return layer_empty(layer, err);
}

static bool discard_changes(struct review *review, const struct invocation *invocation,
                            struct error *err)
{
    struct held_review held = {&invocation->project, &review->selection, .action = HELD_LEAVE};
    bool has_paths = review->selection.count;
    if ((!has_paths && !layer_take_workspace(&review->layer, &invocation->project, err)) ||
        !held_review_run(&held, err))
        return false;
    bool has_overlay = !has_paths && layer_holds_changes(&review->layer);
    if (!has_overlay && !held.selected)
        return !has_paths ||
               fail(err, "no held change is at those paths, and for the overlay discard "
                         "takes no paths; apply those to keep, and discard the rest");
    held.action = HELD_DISCARD;
    return confirm(!held.selected ? "Drop the overlay's changes?"
                   : has_overlay  ? "Drop the overlay's changes, and the held ones?"
                                  : "Drop the held changes?",
                   config_flag(&invocation->config, OPTION_YES), err) &&
           (!has_overlay || discard_overlay(&review->layer, invocation->project.workspace, err)) &&
           held_review_run(&held, err);
}

static int discard(const struct invocation *invocation)
{
    struct review review;
    struct error err;
    bool fine = review_select(&review, invocation, &err);
    if (fine && !config_flag(&invocation->config, OPTION_HOME))
        fine = discard_changes(&review, invocation, &err);
    else if (fine)
        fine = (!review.selection.count || fail(&err, "discard takes no paths with --home")) &&
               confirm("Empty this project's home layer?",
                       config_flag(&invocation->config, OPTION_YES), &err) &&
               layer_discard_homes(&invocation->project, &err);
    return review_close(&review, EXIT_SUCCESS, fine ? NULL : &err);
}

const struct command command_discard = {
    .name = "discard",
    .summary = "drop the overlay's and held changes, or the home layer",
    .usage = "Usage: sandy-net discard [OPTIONS] [PATH...]\n"
             "\n"
             "Drops the changes that wait in this project's overlay, and those to held files.\n"
             "With paths, drops only the held changes there.\n",
    .run = discard,
};
