#include "cli/diff.h"

#include "cli/held_changes.h"
#include "cli/patch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_SHOWN_BYTES = 32 << 20
};

static bool print_patch(const struct changes *changes, const struct change *change,
                        struct error *err)
{
    AUTO_BUFFER struct buffer old = {.limit = MOST_SHOWN_BYTES};
    AUTO_BUFFER struct buffer new = {.limit = MOST_SHOWN_BYTES};
    if ((!S_ISREG(change->old_mode) || changes_read_file(changes->workspace, change->path, &old)) &&
        changes_read_file(changes->upper, change->path, &new))
        return patch_print(stdout, buffer_span(&old), buffer_span(&new)) || fail_memory(err);
    if (errno != EFBIG)
        return fail_errno(err, "cannot compare %s", change->path);
    puts("(too large to show)");
    return true;
}

static void print_target(struct span target)
{
    char shown[PATH_MAX];
    printf("+link to %s\n", text_escape(shown, sizeof shown, target.data, target.length));
}

static void print_link(const struct changes *changes, const struct change *change)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(changes->upper, change->path, target, sizeof target);
    print_target((struct span){target, (size_t)LARGER(length, 0)});
}

static bool print_change(const struct review *review, const struct change *change, bool as_json,
                         struct error *err)
{
    bool is_protected = review_protects(review, change);
    if (as_json) {
        change_print_json(change, is_protected, false);
        return true;
    }
    review_print(change, is_protected        ? "protected"
                         : change->conflicts ? "also changed on the host"
                                             : NULL);
    if (S_ISLNK(change->new_mode))
        print_link(&review->changes, change);
    /* Git's own files are listed, but their content helps no reviewer. */
    return !S_ISREG(change->new_mode) || text_starts_with(change->path, ".git/") ||
           print_patch(&review->changes, change, err);
}

static bool print_held(const char *path, struct snapshot_change held, struct error *err)
{
    struct change change = held_review_describe(path, held);
    review_print(&change, "held");
    if (held.new &&S_ISLNK(change.new_mode))
        print_target(held.new->content);
    return !held.new || !S_ISREG(change.new_mode) ||
           patch_print(stdout,
                       held.old && S_ISREG(change.old_mode) ? held.old->content : span_of(""),
                       held.new->content) ||
           fail_memory(err);
}

bool diff_print(const struct review *review, const struct project *project, bool as_json,
                struct error *err)
{
    for (size_t i = 0; i < review->changes.count; i++)
        if (review_selects(review, &review->changes.items[i]) &&
            !print_change(review, &review->changes.items[i], as_json, err))
            return false;
    struct held_review held = {project, &review->selection, HELD_LEAVE,
                               .visit = as_json ? held_review_print_json : print_held};
    return held_review_run(&held, err);
}

static int diff(const struct invocation *invocation)
{
    struct review review;
    struct error err;
    bool fine =
        review_open(&review, invocation, &err) && review_read(&review, &err) &&
        diff_print(&review, &invocation->project, config_flag(review.config, OPTION_JSON), &err) &&
        command_flush_output(&err);
    return review_close(&review, EXIT_SUCCESS, fine ? NULL : &err);
}

const struct command command_diff = {
    .name = "diff",
    .summary = "show the overlay's changes, and held ones",
    .usage = "Usage: sandy-net diff [OPTIONS] [PATH...]\n"
             "\n"
             "Shows the changes that wait in this project's overlay, and those to held files.\n",
    .settings = SETTINGS_TO_SHOW,
    .run = diff,
};
