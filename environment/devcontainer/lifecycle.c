#include "environment/devcontainer/lifecycle.h"

#include "base/fd.h"
#include "base/list.h"
#include "base/path.h"
#include "environment/cache.h"
#include "environment/devcontainer/expand.h"
#include "environment/devcontainer/file.h"
#include "environment/tool.h"
#include "files/entered.h"

#include <errno.h>
#include <string.h>

enum {
    LIFECYCLE_MOST_COMMANDS = 100 /* side by side */
};

struct lifecycle {
    json_t *file;
    struct devcontainer_scope scope;
    struct lifecycle_order order;
    char creation[PATH_MAX]; /* the start of the names of the files that mark its stages as done */
};

static bool add_words(const struct lifecycle *lifecycle, json_t *command, struct strings *words)
{
    if (json_is_string(command))
        return strings_add_all(words, TOOL_WORDS("/bin/sh", "-c")) &&
               strings_adopt(words,
                             devcontainer_expand(&lifecycle->scope, json_string_value(command)));
    for (size_t i = 0; i < json_array_size(command); i++)
        if (!strings_adopt(words,
                           devcontainer_expand(&lifecycle->scope,
                                               json_string_value(json_array_get(command, i)))))
            return false;
    return true;
}

/* Starts the command at `at` and all after it, so that they run side by side, and awaits them. */
static bool run_from(const struct lifecycle *lifecycle, json_t *commands, void *at,
                     struct error *err)
{
    if (!at)
        return true;
    AUTO_STRINGS struct strings words = {0};
    if (!add_words(lifecycle, json_object_iter_value(at), &words))
        return fail_memory(err);
    struct tool tool = {lifecycle->scope.folder, lifecycle->scope.container,
                        .words = (const char *const *)words.items};
    pid_t child = words.count ? tool_start(tool, err) : 0;
    bool have_others_run =
        child >= 0 && run_from(lifecycle, commands, json_object_iter_next(commands, at), err);
    return (child <= 0 || tool_await(child, json_object_iter_key(at), err)) && have_others_run;
}

static bool run_commands(const struct lifecycle *lifecycle, enum devcontainer_stage stage,
                         struct error *err)
{
    const char *key = devcontainer_stage_keys[stage];
    json_t *given = json_object_get(lifecycle->file, key);
    json_auto_t *commands =
        json_is_object(given) ? json_incref(given) : json_pack("{s:O}", "it", given);
    notice("running %s in the jail", key);
    if (json_object_size(commands) > LIFECYCLE_MOST_COMMANDS)
        return fail(err, "%s: more than %d commands, which is the limit", key,
                    LIFECYCLE_MOST_COMMANDS);
    return ((commands || fail_memory(err)) &&
            run_from(lifecycle, commands, json_object_iter(commands), err)) ||
           fail_within(err, "%s", key);
}

static bool mark(const char *path)
{
    return file_create(AT_FDCWD, path, 0600, span_of(""));
}

/* Under the lock, so that another session waits for it to end, and repeats it only if it failed. */
static bool run_until_done(const struct lifecycle *lifecycle, enum devcontainer_stage stage,
                           const char *done, bool repeats, struct error *err)
{
    int lock = cache_lock(done, devcontainer_stage_keys[stage]);
    if (repeats)
        unlink(done);
    bool is_done =
        access(done, F_OK) == 0 || (run_commands(lifecycle, stage, err) &&
                                    (mark(done) || fail_errno(err, "cannot write %s", done)));
    fd_close(&lock);
    return is_done;
}

static bool run_stage(const struct lifecycle *lifecycle, enum devcontainer_stage stage,
                      struct error *err)
{
    const char *key = devcontainer_stage_keys[stage];
    bool is_of_start = stage == STAGE_INITIALIZE || stage == STAGE_POST_START;
    json_t *given = json_object_get(lifecycle->file, key);
    char done[PATH_MAX];
    if (!given || json_is_null(given))
        return true;
    if (stage == STAGE_POST_ATTACH)
        return !lifecycle->order.attaches || run_commands(lifecycle, stage, err);
    text_format(done, sizeof done, "%s%s%s", is_of_start ? ENTERED_SHARED "/" : "",
                is_of_start ? path_basename(lifecycle->creation) : lifecycle->creation, key);
    /* This is often a server, for whose end nobody else must wait. */
    if (stage == STAGE_POST_START)
        return (!mark(done) && errno == EEXIST) || run_commands(lifecycle, stage, err);
    return run_until_done(lifecycle, stage, done, lifecycle->order.creates_anew && !is_of_start,
                          err);
}

static bool run_stages(const struct lifecycle *lifecycle, enum devcontainer_stage first,
                       enum devcontainer_stage end, struct error *err)
{
    for (enum devcontainer_stage stage = first; stage < end; stage++)
        if (!run_stage(lifecycle, stage, err))
            return false;
    return true;
}

/* A new checkout at the same path is a new creation, and so is a change to what creates it. */
static bool locate_creation(struct lifecycle *lifecycle, struct error *err)
{
    static const char *const keys[] = {"image", "containerEnv", "onCreateCommand",
                                       "updateContentCommand", "postCreateCommand"};
    struct timespec birth = {0};
    (void)!system_birth_time(AT_FDCWD, lifecycle->scope.folder, &birth);
    json_auto_t *key = json_pack("[II]", (json_int_t)birth.tv_sec, (json_int_t)birth.tv_nsec);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_array_append_new(key, json_pack("[O*]", json_object_get(lifecycle->file, keys[i])));
    AUTO_FREE char *text = json_dumps(key, JSON_SORT_KEYS);
    return text ? cache_locate(
                      (const struct span[]){span_of(lifecycle->scope.folder), span_of(text)}, 2,
                      "-", lifecycle->creation, err)
                : fail_memory(err);
}

/* Without `waitFor`, a shell still waits for the installs of postCreateCommand. */
static enum devcontainer_stage find_first_behind(const struct lifecycle *lifecycle)
{
    const char *awaited = json_string_value(json_object_get(lifecycle->file, "waitFor"));
    if (!lifecycle->order.may_run_behind)
        return STAGE_COUNT;
    for (enum devcontainer_stage stage = 0; awaited && stage < STAGE_COUNT; stage++)
        if (!strcmp(awaited, devcontainer_stage_keys[stage]))
            return stage + 1;
    return STAGE_POST_START;
}

/* In a grandchild with a session of its own, so that it is no job of the shell. */
static bool run_behind(const struct lifecycle *lifecycle, enum devcontainer_stage first,
                       struct error *err)
{
    pid_t child = fork();
    if (child != 0)
        return child > 0 ? tool_await(child, "sandy-net", err) : fail_errno(err, "cannot fork");
    if (setsid() < 0 || (child = fork()) != 0)
        _exit(child <= 0);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) == STDIN_FILENO && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 &&
        !run_stages(lifecycle, first, STAGE_COUNT, err))
        notice("%s", err->text);
    _exit(0);
}

bool lifecycle_run(const struct evaluation *evaluation, const struct strings *variables,
                   struct lifecycle_order order, struct error *err)
{
    json_auto_t *file =
        devcontainer_parse(evaluation->source, span_of(evaluation->result.items[0]), err);
    struct lifecycle lifecycle = {
        file, {evaluation->folder, evaluation->variables, variables}, .order = order};
    enum devcontainer_stage behind = find_first_behind(&lifecycle);
    bool has_more = false;
    for (enum devcontainer_stage stage = behind; stage < STAGE_COUNT; stage++)
        has_more |= json_object_get(file, devcontainer_stage_keys[stage]) != NULL;
    return file && locate_creation(&lifecycle, err) && run_stages(&lifecycle, 0, behind, err) &&
           (!has_more || run_behind(&lifecycle, behind, err));
}
