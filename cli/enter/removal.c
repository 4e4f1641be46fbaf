#include "cli/enter/removal.h"

#include "base/fd.h"
#include "cli/client.h"
#include "cli/confirm.h"
#include "cli/enter/claim.h"
#include "cli/enter/git_jail.h"
#include "cli/jail_list.h"
#include "files/held/exit.h"
#include "files/layer/layer.h"

#include <errno.h>
#include <string.h>

#include "list_work_sh.h"

enum {
    MOST_LINES_SHOWN = 10
};

/* Shows the lines of list_work.sh that have that letter, and returns whether there were any. */
static bool show_lines(struct span list, const char *start, const char *heading)
{
    char text[900] = "";
    size_t count = 0;
    for (struct span line; span_next_word(&list, "\n", &line);)
        if (span_starts_nocase(line, start) && count++ < MOST_LINES_SHOWN)
            text_append(text, sizeof text, "\n  %.*s", (int)SMALLER(line.length - 2, 76),
                        line.data + 2);
    if (count > MOST_LINES_SHOWN)
        text_append(text, sizeof text, "\n  and %zu more", count - MOST_LINES_SHOWN);
    if (count)
        notice("%s:%s", heading, text);
    return count;
}

static bool check_state(const struct project *project, struct error *err)
{
    struct layer overlay = {.lock = -1};
    json_auto_t *jails = jail_list(project, true);
    if (json_array_size(jails))
        return fail(err, "its jail is running; end that with `sandy-net stop --jail %s`",
                    client_text(json_array_get(jails, 0), "name"));
    if (!held_exit_has_left_work(project->folder) &&
        path_join(overlay.path, project->folder, "overlay") && !layer_holds_changes(&overlay))
        return true;
    return fail(err,
                "its jail has changes that were not applied; see `sandy-net diff` in %s, and then "
                "`apply` or `discard` them",
                project->workspace);
}

static bool list_work(struct entry *entry, struct buffer *list, struct error *err)
{
    struct git_jail jail = {{(const char *)list_work_sh, sizeof list_work_sh},
                            .words = (const char *const[]){entry->branch, NULL}};
    list->limit = 64 << 20;
    if (git_jail_run(entry, jail, list)) {
        struct span text = span_trim(buffer_span(list));
        if (span_equals(text, "D") ||
            (text.length > 2 && span_equals(span_from(text, text.length - 2), "\nD")))
            return true;
    }
    return fail(err, "git cannot tell whether it holds work; see %s", entry->run.project.workspace);
}

static bool check_work(struct entry *entry, struct error *err)
{
    const struct config *options = &entry->typed->given;
    AUTO_BUFFER struct buffer list = {0};
    if (!list_work(entry, &list, err))
        return false;
    if (show_lines(buffer_span(&list), "U ", "not saved"))
        return fail(err, "it has unsaved work; commit or undo that in %s",
                    entry->run.project.workspace);
    if (!config_flag(options, OPTION_FORCE_REMOVAL) &&
        show_lines(buffer_span(&list), "M ", "in no other branch"))
        return fail(err, "it has unmerged commits; merge them, or give --force, which keeps them "
                         "on the branch");
    return !show_lines(buffer_span(&list), "I ", "files that git ignores") ||
           confirm("Remove these with the work tree?", config_flag(options, OPTION_YES), err);
}

/* The claim keeps anyone from entering between the check and the removal. */
static bool check_and_remove(struct entry *entry, const struct branch_tree *tree, struct error *err)
{
    AUTO_CLOSE int claim = -1;
    return entry_settle_in_tree(entry, tree, err) && check_state(&entry->run.project, err) &&
           claim_unused(entry, &claim, err) && check_work(entry, err) &&
           check_state(&entry->run.project, err) && branch_tree_remove(&entry->trees, tree, err);
}

bool removal_run(struct entry *entry, const char *branch, struct error *err)
{
    struct branch_tree tree;
    if (!branch_tree_locate(&entry->trees, branch, &tree, err))
        return false;
    if (!branch_tree_is_recorded(&tree))
        return fail(err, "the branch %s has no work tree of sandy-net's; see --list", branch);
    bool is_gone = lstat(tree.path, &(struct stat){0}) < 0 && errno == ENOENT;
    if (!(is_gone ? branch_tree_remove(&entry->trees, &tree, err)
                  : check_and_remove(entry, &tree, err)))
        return fail_within(err, "the work tree of %s stays", branch);
    notice("removed the work tree of %s\n  The branch stays, and so do its jail's log and home "
           "until `sandy-net prune`.",
           branch);
    return true;
}
