#include "cli/confirm.h"
#include "cli/overlay_changes.h"

#include "files/staging.h"

/* An apply that was killed has left copies on the host. An overlay that cannot be read goes too. */
static bool empty_overlay(const struct layer *layer, const char *workspace, struct error *err)
{
    struct changes changes;
    (void)!changes_read(&changes, layer, workspace, err);
    staging_clear(&changes);
    changes_clear(&changes);
    return layer_empty(layer, err);
}

static bool discard_overlay(const struct review *review, const struct invocation *invocation,
                            struct error *err)
{
    return !layer_holds_changes(&review->layer) ||
           (confirm("Drop the overlay's changes?", config_flag(&invocation->config, OPTION_YES),
                    err) &&
            empty_overlay(&review->layer, invocation->project.workspace, err));
}

static int discard(const struct invocation *invocation)
{
    struct review review = {.layer.lock = -1, .changes = {.upper = -1, .workspace = -1}};
    struct error err;
    bool fine;
    if (invocation->rest[0])
        fine = fail(&err, "discard takes no paths; apply those to keep, and discard the rest");
    else if (config_flag(&invocation->config, OPTION_HOME))
        fine = confirm("Empty this project's home layer?",
                       config_flag(&invocation->config, OPTION_YES), &err) &&
               layer_discard_homes(&invocation->project, &err);
    else
        fine = layer_take_workspace(&review.layer, &invocation->project, &err) &&
               discard_overlay(&review, invocation, &err);
    return review_close(&review, EXIT_SUCCESS, fine ? NULL : &err);
}

const struct command command_discard = {
    .name = "discard",
    .summary = "drop the overlay's changes, or the home layer",
    .usage = "Usage: sandy-net discard [OPTIONS]\n"
             "\n"
             "Drops the changes that wait in this project's overlay.\n",
    .run = discard,
};
