#include "cli/apply.h"

#include "cli/held_changes.h"
#include "files/apply/apply_changes.h"
#include "files/apply/baseline.h"
#include "files/sweep/sweep.h"
#include "supervisor/service.h"

#include <string.h>

struct tally {
    size_t selected, refused;
};

/* Repositories that were made in the overlay must be harmless before they reach the workspace. */
static bool sweep_repositories(const struct review *review, struct audit *audit, struct error *err)
{
    char upper[PATH_MAX];
    struct protection lifted = {0};
    struct quarantine quarantine = {.project = review->files.project, .log = audit_recorder(audit)};
    struct open_trees trees = {.at_launch = &trees.now};
    struct sweep sweep = {
        .protection = &lifted, .trees = &trees, .quarantine = &quarantine, .quiet = true};
    bool ready = path_join(upper, review->layer.path, "upper") && strings_add(&trees.now, upper) &&
                 strings_add(&trees.now, review->files.project->workspace);
    const struct strings *unprotected = &review->files.protection.lifted;
    for (size_t i = 0; ready && i < unprotected->count; i++)
        ready = strings_adopt(
            &lifted.lifted,
            text_new("%s/%s", upper,
                     path_relative_to(unprotected->items[i], review->files.project->workspace)));
    if (ready)
        sweep_tree(&sweep, upper);
    protection_clear(&lifted);
    strings_clear(&trees.now);
    return (ready && !quarantine.failed) ||
           fail(err, "cannot make the overlay's repositories harmless");
}

static void choose(const struct review *review, struct change *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        items[i].is_selected = review_selects(review, &items[i]);
        items[i].is_protected = review_protects(review, &items[i]);
        items[i].lacks_naming = items[i].is_protected && review_yields_to_naming(review, &items[i]);
    }
}

static struct tally print_outcome(const struct changes *changes, bool as_json)
{
    struct tally tally = {0};
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (!change->is_selected)
            continue;
        if (as_json)
            change_print_json(change, change->is_protected, false);
        else
            review_print(change, change->refusal);
        tally.selected++;
        tally.refused += change->refusal != NULL;
    }
    return tally;
}

static bool print_held(const char *path, struct snapshot_change held, struct error *err)
{
    (void)err;
    struct change change = held_review_describe(path, held);
    review_print(&change, NULL);
    return true;
}

static bool settle(struct review *review, struct apply_manner manner, struct audit *audit,
                   int *status, struct error *err)
{
    if (!sweep_repositories(review, audit, err) || !review_read(review, err))
        return false;
    struct changes *changes = &review->changes;
    choose(review, changes->items, changes->count);
    choose(review, changes->same, changes->same_count);
    if (!apply_changes(changes, manner.is_forced, err))
        return false;
    struct tally tally = print_outcome(changes, manner.prints_json);
    struct held_review held = {review->files.project, &review->selection, HELD_APPLY,
                               .visit = manner.prints_json ? held_review_print_json : print_held};
    if (!held_review_run(&held, err))
        return false;
    if (held.left)
        notice("held changes left: %zu; `sandy-net diff` shows them, and `apply PATH` takes one",
               held.left);
    if (!tally.selected && !held.selected && review->selection.count)
        return fail(err, "the overlay has no change at those paths, and they name no held one");
    size_t left = changes->count - tally.selected + tally.refused;
    *status = tally.refused || (held.left && !tally.selected && !held.selected) ? EXIT_FAILURE
                                                                                : EXIT_SUCCESS;
    if (left)
        notice("changes left in the overlay: %zu; `sandy-net discard` drops them", left);
    return left ? baseline_update(&review->layer, review->files.project->workspace, err)
                : layer_empty(&review->layer, err);
}

bool apply_review(struct review *review, struct apply_manner manner, int *status, struct error *err)
{
    struct audit audit;
    if (!audit_open(&audit, review->files.project->folder, NULL,
                    service_log_retention(review->config), err))
        return false;
    bool fine = settle(review, manner, &audit, status, err);
    audit_end(&audit, &(struct event){.kind = EVENT_RUN, .op = "end", .exe = "sandy-net apply"});
    audit_close(&audit);
    return fine;
}

static int apply(const struct invocation *invocation)
{
    struct review review;
    struct error err;
    int status = EXIT_SUCCESS;
    struct apply_manner manner = {.is_forced = config_flag(&invocation->config, OPTION_FORCE)};
    bool fine =
        review_open(&review, invocation, &err) && apply_review(&review, manner, &status, &err);
    return review_close(&review, status, fine ? NULL : &err);
}

const struct command command_apply = {
    .name = "apply",
    .summary = "make the overlay's changes, or held ones, on the host",
    .usage = "Usage: sandy-net apply [OPTIONS] [PATH...]\n"
             "\n"
             "Makes the changes that wait in this project's overlay, or those at the paths.\n"
             "A change to a held file is made only if a PATH names it or its directory.\n"
             "Exits with 1 if some were skipped or refused; they stay in the overlay.\n",
    .settings = SETTINGS_TO_OBEY,
    .run = apply,
};
