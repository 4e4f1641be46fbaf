#include "audit/programs.h"

#include "base/path.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum {
    LEAST_BETWEEN_PRUNINGS = 512,
    DEEPEST_CHAIN = 64,
    LONGEST_PATH = 100, /* in the text of a chain */
    LONGEST_LINK = 3 * LONGEST_PATH + 24,
};

struct program {
    struct program *older;  /* in the list of those that may still run */
    struct program *origin; /* what started it: in its parent, or before it in the same process */
    unsigned references, depth;
    bool has_ended;
    struct quota_group *unlisted_in; /* NULL once it has a record */
    struct event event;
    char texts[];
};

void programs_begin(struct programs *programs, struct recorder log, uint64_t log_bytes,
                    const char *workspace)
{
    *programs = (struct programs){
        .quota = quota_new(log, log_bytes, workspace,
                           "many programs have started, so further ones may only be counted"),
        .chain_budget = log_bytes / QUOTA_PARTS_OF_LOG,
        .until_pruning = LEAST_BETWEEN_PRUNINGS};
}

static struct span key_of(const unsigned *pid)
{
    return (struct span){(const char *)pid, sizeof *pid};
}

static struct program *find(const struct programs *programs, unsigned pid)
{
    return map_get(&programs->by_pid, key_of(&pid));
}

static bool replaces(const struct event *event)
{
    return event->op && !strcmp(event->op, "replace");
}

/* It is counted only now, so that none is both counted and listed. */
static void release(struct program *program)
{
    while (program && !--program->references) {
        struct program *origin = program->origin;
        if (program->unlisted_in)
            quota_count(program->unlisted_in);
        free(program);
        program = origin;
    }
}

/* A process that has ended stays for one more round, since its last connection may be on its way.
 */
static void prune(struct programs *programs, bool takes_all)
{
    size_t kept = 0;
    for (struct program **link = &programs->newest, *program; (program = *link);) {
        bool is_latest = find(programs, program->event.pid) == program;
        if (is_latest && !program->has_ended && !takes_all) {
            program->has_ended = kill((pid_t)program->event.host_pid, 0) < 0 && errno == ESRCH;
            kept += !program->has_ended;
            link = &program->older;
            continue;
        }
        if (is_latest)
            map_remove(&programs->by_pid, key_of(&program->event.pid));
        *link = program->older;
        release(program);
    }
    programs->until_pruning = LARGER(kept, LEAST_BETWEEN_PRUNINGS);
}

static struct program *copy_of(const struct event *event)
{
    struct event own = {.kind = EVENT_EXEC,
                        .verdict = event->verdict,
                        .pid = event->pid,
                        .ppid = event->ppid,
                        .host_pid = event->host_pid,
                        .call = event->call};
    const char *from[] = {event->op, event->exe, event->path, event->args, event->cwd, event->run};
    const char **to[] = {&own.op, &own.exe, &own.path, &own.args, &own.cwd, &own.run};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(from); i++)
        size += from[i] ? strlen(from[i]) + 1 : 0;
    struct program *program = malloc(sizeof *program + size);
    if (!program)
        return NULL;
    *program = (struct program){.references = 1};
    char *room = program->texts;
    for (size_t i = 0; i < COUNT_OF(from); i++) {
        *to[i] = from[i] ? room : NULL;
        room = from[i] ? stpcpy(room, from[i]) + 1 : room;
    }
    program->event = own;
    return program;
}

/* A script that starts itself for ever must not keep every one of its runs in memory. */
static void link_to_origin(const struct programs *programs, struct program *program)
{
    const struct event *event = &program->event;
    struct program *origin = find(programs, replaces(event) ? event->pid : event->ppid);
    origin = origin ? origin : find(programs, event->ppid);
    if (origin && origin->depth >= DEEPEST_CHAIN)
        origin = origin->origin;
    if (!(program->origin = origin))
        return;
    origin->references++;
    program->depth = origin->depth + 1;
}

static struct program *remember(struct programs *programs, const struct event *event)
{
    if (!programs->until_pruning--)
        prune(programs, false);
    struct program *program = copy_of(event);
    if (program)
        link_to_origin(programs, program);
    if (find(programs, event->pid))
        map_remove(&programs->by_pid, key_of(&event->pid));
    if (!program || !map_add(&programs->by_pid, key_of(&event->pid), program)) {
        release(program);
        return NULL;
    }
    program->older = programs->newest;
    return programs->newest = program;
}

void programs_add(struct programs *programs, const struct event *event)
{
    struct program *program = remember(programs, event);
    struct quota_group *group = quota_group_for(&programs->quota, event, event->exe);
    const char *variant = event->args ? event->args : event->path ? event->path : "";
    if (quota_admits(&programs->quota, group, event, span_of(variant))) {
        programs_list_chain(programs, program ? program->origin : NULL);
        recorder_add(&programs->quota.log, event);
    } else if (program) {
        program->unlisted_in = group;
    } else {
        quota_count(group);
    }
}

struct program *programs_behind(const struct programs *programs, const struct event *event)
{
    bool goes_by_parent = event->kind == EVENT_EXEC ? !replaces(event) : event->ppid;
    return find(programs, goes_by_parent ? event->ppid : event->pid);
}

/* From the workspace if it lies there, and only its end if it is long. */
static void append_path(const char *before, const char *path, const char *workspace, char *out)
{
    const char *shown = path_relative_to(path, workspace);
    size_t cut = strlen(shown) - SMALLER(strlen(shown), LONGEST_PATH);
    text_append(out, LONGEST_LINK, "%s%s%s", before, cut ? "..." : "", shown + cut);
}

/* Every package has an install.js, or just runs `sh -c`, so their folders tell them apart. */
static void describe_link(const struct program *program, const char *workspace, char *out)
{
    const struct event *event = &program->event;
    const char *name = path_basename(event->exe);
    const char *former_cwd = program->origin ? program->origin->event.cwd : workspace;
    bool is_installed = name - event->exe >= 4 && text_starts_with(name - 4, "bin/") &&
                        !path_is_within(event->exe, workspace);
    *out = '\0';
    append_path("", is_installed ? name : event->exe, workspace, out);
    if (event->path)
        append_path(" ", event->path, workspace, out);
    if (event->cwd && *event->cwd && former_cwd && strcmp(event->cwd, former_cwd) != 0 &&
        !path_is_within(event->path ? event->path : event->exe, event->cwd)) {
        append_path(" (in ", event->cwd, workspace, out);
        text_append(out, LONGEST_LINK, ")");
    }
}

/* From the end, so that what does not fit is the outermost. */
const char *programs_describe_chain(const struct programs *programs, const struct program *last,
                                    char out[CHAIN_TEXT_SIZE])
{
    char *start = out + CHAIN_TEXT_SIZE - 1;
    *start = '\0';
    for (const struct program *program = last; program; program = program->origin) {
        char link[LONGEST_LINK + sizeof " > "];
        describe_link(program, programs->quota.workspace, link);
        bool is_full = (size_t)(start - out) < strlen(link) + strlen("... >  > ");
        if (is_full)
            text_format(link, sizeof link, "...");
        text_append(link, sizeof link, "%s", program == last ? "" : " > ");
        for (size_t i = strlen(link); i--;)
            *--start = link[i];
        if (is_full)
            break;
    }
    return memmove(out, start, strlen(start) + 1);
}

void programs_list_chain(struct programs *programs, struct program *last)
{
    if (!last || !last->unlisted_in)
        return;
    programs_list_chain(programs, last->origin);
    uint64_t size = quota_size_of(&last->event);
    if (size > programs->chain_budget) {
        programs->chain_budget = 0; /* so that no chain has a gap */
        return;
    }
    programs->chain_budget -= size;
    last->unlisted_in = NULL;
    recorder_add(&programs->quota.log, &last->event);
}

void programs_write_counts(struct programs *programs, bool is_last)
{
    if (is_last)
        prune(programs, true);
    quota_write_counts(&programs->quota, is_last);
}

void programs_clear(struct programs *programs)
{
    prune(programs, true);
    map_clear(&programs->by_pid, NULL);
    quota_clear(&programs->quota);
}
