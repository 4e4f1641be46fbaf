#include "cli/enter/branches.h"

#include "base/fd.h"
#include "cli/client.h"
#include "cli/enter/git_jail.h"
#include "cli/jail_list.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "add_tree_sh.h"

static bool run_git(const struct entry *entry, const struct branch_tree *tree, struct error *err)
{
    AUTO_ENTRY struct entry checkout = {0};
    AUTO_BUFFER struct buffer output = {0};
    struct git_jail jail = {{(const char *)add_tree_sh, sizeof add_tree_sh},
                            (const char *const[]){tree->name, tree->path, NULL},
                            tree->parent};
    if (!entry_begin(&checkout, entry->typed, err) || !entry_settle_in_main(&checkout, err) ||
        !path_make_folders(tree->parent, 0700, err))
        return false;
    if (git_jail_run(&checkout, jail, &output))
        return true;
    rmdir(tree->parent);
    return fail(err, "cannot make a work tree for the branch %s", tree->name);
}

static bool add_tree(const struct entry *entry, const struct branch_tree *tree, struct error *err)
{
    char git[PATH_MAX];
    if (!path_join(git, entry->trees.main, ".git") || access(git, F_OK) < 0)
        return fail(err,
                    "%s is no git repository's root, so it has no branch %s; to run a "
                    "command, put -- before it",
                    entry->trees.main, tree->name);
    AUTO_CLOSE int lock = branch_trees_lock(&entry->trees, err);
    if (lock < 0)
        return false;
    if (lstat(tree->path, &(struct stat){0}) == 0)
        return branch_tree_is_recorded(tree) ||
               fail(err, "%s is in the way, perhaps from a command that was killed; move it away",
                    tree->path);
    if (errno != ENOENT)
        return fail_errno(err, "cannot use %s", tree->path);
    /* git would refuse for the entry of an earlier tree that the user has removed by hand. */
    if (!branch_tree_remove(&entry->trees, tree, err) || !run_git(entry, tree, err) ||
        !branch_tree_record(tree, err))
        return false;
    notice("the work tree of %s is %s", tree->name, tree->path);
    return true;
}

bool branches_settle(struct entry *entry, const char *branch, struct error *err)
{
    struct branch_tree tree;
    if (!branch)
        return entry_settle_here(entry, err);
    return branch_tree_locate(&entry->trees, branch, &tree, err) &&
           ((branch_tree_is_recorded(&tree) && access(tree.path, F_OK) == 0) ||
            add_tree(entry, &tree, err)) &&
           entry_settle_in_tree(entry, &tree, err);
}

static json_t *find_jail(json_t *jails, const char *workspace)
{
    char name[NAME_MAX];
    project_name(workspace, name);
    for (size_t i = 0; i < json_array_size(jails); i++)
        if (!strcmp(client_text(json_array_get(jails, i), "project"), name))
            return json_array_get(jails, i);
    return NULL;
}

static void print_tree(const struct branch_tree *tree, json_t *jail, bool as_json, int width)
{
    char name[4 * BRANCH_NAME_SIZE];
    char path[PATH_MAX];
    const char *state = jail                            ? client_text(jail, "state")
                        : access(tree->path, F_OK) == 0 ? "stopped"
                                                        : "missing";
    text_escape(name, sizeof name, tree->name, strlen(tree->name));
    text_escape(path, sizeof path, tree->path, strlen(tree->path));
    if (as_json)
        command_print_json(json_pack("{s:s,s:s,s:s,s:s?}", "branch", name, "path", path, "state",
                                     state, "jail", jail ? client_text(jail, "name") : NULL));
    else
        printf("%-*s  %-9s  %s\n", width, name, state, path);
}

bool branches_print(const struct entry *entry, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    bool as_json = config_flag(&entry->typed->given, OPTION_JSON);
    if (!branch_trees_list(&entry->trees, &names))
        return fail_memory(err);
    json_auto_t *jails = jail_list(&entry->typed->project, false);
    size_t width = strlen("BRANCH");
    for (size_t i = 0; i < names.count; i++)
        width = LARGER(width, strlen(names.items[i]));
    if (!as_json && names.count)
        printf("%-*s  %-9s  PATH\n", (int)width, "BRANCH", "JAIL");
    else if (!as_json)
        notice("no branch has a work tree; `sandy-net enter BRANCH` makes one");
    for (size_t i = 0; i < names.count; i++) {
        struct branch_tree tree;
        if (!branch_tree_locate(&entry->trees, names.items[i], &tree, err))
            return false;
        print_tree(&tree, find_jail(jails, tree.path), as_json, (int)width);
    }
    return command_flush_output(err);
}
