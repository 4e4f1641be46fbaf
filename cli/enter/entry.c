#include "cli/enter/entry.h"

#include "base/digest.h"
#include "base/system.h"
#include "cli/arguments.h"
#include "cli/enter/main_settings.h"
#include "cli/settings.h"
#include "jail/jail.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_NAME_PART = 28
};

bool entry_begin(struct entry *entry, const struct invocation *typed, struct error *err)
{
    *entry = (struct entry){.typed = typed,
                            .run = {.project = typed->project,
                                    .rest = typed->rest + typed->operand_count,
                                    .arguments = typed->arguments,
                                    .default_level = typed->default_level,
                                    .arguments_length = typed->arguments_length}};
    return branch_trees_locate(&typed->project, &entry->trees, entry->branch, err);
}

bool entry_give(struct entry *entry, enum option_id id, const char *value, const char *source,
                struct error *err)
{
    return config_add(&entry->run.given, id, span_of(value), source, err);
}

bool entry_option_shapes_jail(enum option_id id)
{
    if (id == OPTION_ENVIRONMENT || id == OPTION_TOOLS)
        return true;
    return arguments_include(&command_run, &option_table[id]) && id != OPTION_QUIET &&
           id != OPTION_DETACH && id != OPTION_NAME && id != OPTION_WORKSPACE;
}

static void append_to_name(char *name, const char *text)
{
    for (size_t i = 0; text[i] && i < LONGEST_NAME_PART; i++)
        if (isalnum((unsigned char)text[i]) || name[0])
            text_append(name, ENTRY_NAME_SIZE, "%c",
                        isalnum((unsigned char)text[i]) || strchr("._", text[i]) ? text[i] : '-');
    text_append(name, ENTRY_NAME_SIZE, "%s", name[0] ? "-" : "");
}

/* All of the user's jails share one set of names, so two checkouts of a project need a hash. */
static bool choose_name(struct entry *entry, struct error *err)
{
    const struct project *project = &entry->run.project;
    const char *configured = config_value(&entry->settings, OPTION_NAME);
    char digest[DIGEST_TEXT_SIZE];
    if (configured && (!entry->branch[0] || config_value(&entry->typed->given, OPTION_NAME))) {
        text_format(entry->name, sizeof entry->name, "%s", configured);
    } else {
        digest_text((const struct span[]){span_of(project->workspace)}, 1, digest);
        append_to_name(entry->name, configured ? configured : path_basename(entry->trees.main));
        if (entry->branch[0])
            append_to_name(entry->name, entry->branch);
        text_append(entry->name, sizeof entry->name, "%.4s", digest);
    }
    return text_format(entry->folder, PATH_MAX, "%s/enter/%s", project->folder, entry->name) ||
           fail(err, "the path of the state folder is too long");
}

static bool check_backend(const struct config *settings, struct error *err)
{
    const struct backend *backend = jail_backend_for(settings);
    const enum option_id *supported = backend->supported_options;
    while (supported && *supported != OPTION_ENTER_FOLDER)
        if (*supported++ == OPTION_COUNT)
            return fail(err, "a jail to enter is not available with --backend %s",
                        config_value(settings, OPTION_BACKEND));
    const char *lack = backend->unavailable ? backend->unavailable : backend->lacks_live_changes;
    return !lack || fail(err, "a jail to enter is not available %s", lack);
}

/* The run itself loads them again, and makes the remarks. */
static bool load_settings(struct entry *entry, struct error *err)
{
    struct sources sources = {&entry->run.project, &entry->run.given,
                              .on_unapproved = settings_ask_for_trust,
                              .default_level = entry->run.default_level};
    AUTO_STRINGS struct strings remarks = {0};
    return sources_load(&entry->settings, &sources, &remarks, err) &&
           check_backend(&entry->settings, err) &&

           choose_name(entry, err);
}

/* `from` is where the user was, and the project that the entry now has may be another. */
static bool settle(struct entry *entry, const struct project *from, struct error *err)
{
    struct config *given = &entry->run.given;
    bool has_moved = strcmp(from->workspace, entry->run.project.workspace) != 0;
    if ((entry->branch[0] &&
         !main_settings_add(given, &entry->run.project, entry->trees.main, err)) ||
        !config_add_environment(given, err) ||
        !(has_moved ? main_settings_move_paths(given, &entry->typed->given, from,
                                               &entry->run.project, err)
                    : config_merge(given, &entry->typed->given, err)))
        return false;
    if (has_moved)
        config_forget(given, OPTION_WORKSPACE);
    return load_settings(entry, err);
}

bool entry_settle_here(struct entry *entry, struct error *err)
{
    return settle(entry, &entry->typed->project, err);
}

/* Keeps the user's place in the project, if the other checkout has that folder and no symlink. */
static bool move_to(struct entry *entry, const char *top, struct error *err)
{
    const struct project *from = &entry->typed->project;
    char directory[PATH_MAX];
    if (!path_join(directory, top, path_relative_to(from->directory, from->workspace)))
        return fail_errno(err, "cannot enter %s", top);
    path_normalise(directory);
    if (!system_is_plain_path(directory) || chdir(directory) < 0)
        text_format(directory, sizeof directory, "%s", top);
    /* A relative SANDY_HOME would now mean another folder. */
    if (!system_is_plain_path(top) || chdir(directory) < 0 || setenv("PWD", directory, 1) < 0 ||
        (getenv("SANDY_HOME") && setenv("SANDY_HOME", from->state, 1) < 0))
        return fail_errno(err, "cannot enter %s", top);
    return project_locate(&entry->run.project, top, err) && settle(entry, from, err);
}

bool entry_settle_in_tree(struct entry *entry, const struct branch_tree *tree, struct error *err)
{
    text_format(entry->branch, sizeof entry->branch, "%s", tree->name);
    return move_to(entry, tree->path, err);
}

bool entry_settle_in_main(struct entry *entry, struct error *err)
{
    entry->branch[0] = '\0';
    return move_to(entry, entry->trees.main, err);
}

void entry_clear(struct entry *entry)
{
    config_clear(&entry->run.given);
    config_clear(&entry->run.config);
    config_clear(&entry->settings);
}
