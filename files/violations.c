#include "files/violations.h"

#include "conf/config.h"
#include "files/held/paths.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_DIFFERENT = 1000
};

static const char *const op_names[] = {
    [FILE_WRITE] = "write",     [FILE_CREATE] = "create", [FILE_REMOVE] = "remove",
    [FILE_RENAME] = "rename",   [FILE_LINK] = "link",     [FILE_CHMOD] = "chmod",
    [FILE_CONNECT] = "connect",
};

struct repeated {
    const struct recorder *log;
    struct event event;
    struct event_origin origin;
    char path[];
};

/* pnpm makes _tmp_PID_HEX in each folder from the root down, to see where hard links work. */
static bool is_link_probe(const char *path)
{
    const char *name = path_basename(path);
    return text_starts_with(name, "_tmp_") && isdigit((unsigned char)name[strlen("_tmp_")]);
}

bool attempt_is_noise(const struct attempt *attempt)
{
    const char *path = attempt->path;
    return strstr(path, "/__pycache__") || text_ends_with(path, ".pyc") ||
           strstr(path, "/fontconfig") || path_is_within(path, "/sys") ||
           !strcmp(path, "/dev/dtracehelper") || is_link_probe(path);
}

bool attempt_changes_nothing(const struct attempt *attempt)
{
    if (attempt->op == FILE_CREATE)
        return attempt->existing;
    if (attempt->op == FILE_WRITE)
        return S_ISDIR(attempt->existing) || S_ISCHR(attempt->existing) ||
               S_ISSOCK(attempt->existing);
    return attempt->op != FILE_RENAME && !attempt->existing;
}

struct placement placement_of(const struct file_plan *files, const char *path)
{
    return (struct placement){view_at(&files->view, path),
                              protection_covering(&files->protection, path)};
}

static bool judge_protected(const struct file_plan *files, struct placement placement,
                            const struct attempt *attempt, struct violation *violation)
{
    const struct view_entry *holder = placement.holder;
    const char *covering = placement.covering;
    if (covering && holder->kind == VIEW_LAYER && held_paths_place(files, attempt->path))
        return false;
    if (holder->is_protected || (covering && view_writes_host(holder))) {
        bool is_liftable = covering && !holder->is_optional;
        *violation = (struct violation){"protected", "it is protected",
                                        is_liftable ? "--unprotect" : NULL, covering, true};
        return true;
    }
    if (attempt->op != FILE_RENAME || !attempt->existing ||
        !map_get(&files->view.pinned, span_of(attempt->path)))
        return false;
    *violation = (struct violation){"protected", "it holds something protected or hidden",
                                    "--unprotect", attempt->path, true};
    return true;
}

bool violations_judge(const struct violations *violations, const struct attempt *attempt,
                      struct violation *violation)
{
    return violations_judge_placed(violations, attempt,
                                   placement_of(violations->files, attempt->path), violation);
}

bool violations_judge_placed(const struct violations *violations, const struct attempt *attempt,
                             struct placement placement, struct violation *violation)
{
    const struct view_entry *holder = placement.holder;
    if (attempt_changes_nothing(attempt) || holder->is_granted || holder->is_released ||
        holder->takes_writes)
        return false;
    if (judge_protected(violations->files, placement, attempt, violation))
        return true;
    if (attempt->op == FILE_LINK || view_writes_host(holder) || attempt_is_noise(attempt))
        return false;
    const char *option =
        holder->rank == RANK_LEVEL || holder->rank == RANK_CONVENIENCE ? "--write" : NULL;
    if (holder->kind == VIEW_HIDE)
        *violation = (struct violation){"hidden", "it is hidden", option, holder->path, true};
    else if (holder->kind == VIEW_READ && S_ISFIFO(attempt->existing))
        *violation = (struct violation){"read-only", "it is a FIFO of the host", "--unix-socket",
                                        attempt->path, true};
    else if (holder->kind == VIEW_READ || holder->kind == VIEW_FILE ||
             file_plan_is_closed(violations->files, holder))
        *violation = (struct violation){
            "read-only", "it is read-only", holder->kind == VIEW_FILE ? NULL : option, NULL,
            violations->files->scratch_is_closed /* no mount will refuse it */};
    else
        return false;
    return true;
}

static void suggest(const struct violations *violations, const struct attempt *attempt,
                    const struct violation *violation, char *fix, size_t size)
{
    char subject[PATH_MAX];
    char quoted[PATH_MAX];
    text_format(subject, sizeof subject, "%s",
                violation->subject ? violation->subject : attempt->path);
    bool changes_folder =
        !attempt->existing || attempt->op == FILE_REMOVE || attempt->op == FILE_RENAME;
    if (!violation->subject && changes_folder)
        path_to_parent(subject);
    const char *shown = path_relative_to(subject, violations->files->project->directory);
    fix[0] = '\0';
    if (violation->option && subject[1])
        text_format(fix, size, "%s %s", violation->option,
                    text_shell_quote(quoted, sizeof quoted, shown));
}

/* So that a flood of other attempts hides none on a protected or hidden path of the plan. */
static bool is_new_subject(struct violations *violations, const struct violation *violation)
{
    const struct file_plan *files = violations->files;
    struct span subject = span_of(violation->subject ? violation->subject : "");
    return (map_get(&files->protection.known, subject) || map_get(&files->view.by_path, subject) ||
            map_get(&files->view.pinned, subject)) &&
           !map_get(&violations->subjects, subject) &&
           map_add(&violations->subjects, subject, violations);
}

static void log_repeats(void *value)
{
    struct repeated *repeated = value;
    if (repeated->event.count)
        recorder_add(repeated->log, &repeated->event);
    free(repeated);
}

static struct event_origin origin_of(const struct violations *violations, const struct process *who)
{
    struct event event = {.pid = who->pid};
    if (violations->find_origin)
        violations->find_origin(&event);
    struct event_origin origin = {.call = (unsigned)event.call};
    text_format(origin.run, sizeof origin.run, "%s", event.run ? event.run : "");
    text_format(origin.within, sizeof origin.within, "%s", event.within ? event.within : "");
    return origin;
}

void violations_record(struct violations *violations, const struct attempt *attempt,
                       const struct violation *violation, const struct process *who)
{
    struct event_origin origin = origin_of(violations, who);
    bool is_in_call = origin.call || origin.run[0];
    struct map *seen = is_in_call ? &violations->seen_in_calls : &violations->seen;
    char key[PATH_MAX + 64];
    text_format(key, sizeof key, "%u %s %d%s", origin.call, origin.run, attempt->op, attempt->path);
    struct repeated *repeated = map_get(seen, span_of(key));
    if (repeated) {
        repeated->event.count++;
        return;
    }
    if (is_in_call && seen->count == MOST_DIFFERENT)
        map_clear(seen, log_repeats);
    size_t size = strlen(attempt->path) + 1;
    bool has_room = is_new_subject(violations, violation) || seen->count < MOST_DIFFERENT;
    repeated = has_room ? malloc(sizeof *repeated + size) : NULL;
    if (!repeated || !map_add(seen, span_of(key), repeated)) {
        free(repeated);
        violations->unlisted++;
        return;
    }
    bool is_admins = file_plan_is_admins(violations->files, attempt->path);
    struct event event = {
        .kind = EVENT_FILE,
        .verdict = VERDICT_DENY,
        .op = op_names[attempt->op],
        .path = memcpy(repeated->path, attempt->path, size),
        .reason = violation->reason,
        .detail = is_admins ? ADMIN_POLICY_FILE " forbids it" : violation->detail,
    };
    repeated->origin = origin;
    event_set_origin(&event, &repeated->origin);
    repeated->log = &violations->log;
    repeated->event = event;

    char fix[PATH_MAX];
    suggest(violations, attempt, violation, fix, sizeof fix);
    event.fix = is_admins ? "" : fix;
    event.pid = who->pid;
    event.ppid = who->ppid;
    event.exe = who->exe;
    recorder_add(&violations->log, &event);
}

void violations_finish(struct violations *violations)
{
    map_clear(&violations->seen, log_repeats);
    map_clear(&violations->seen_in_calls, log_repeats);
    map_clear(&violations->subjects, NULL);
    struct event rest = {.kind = EVENT_FILE,
                         .verdict = VERDICT_DENY,
                         .op = "write",
                         .reason = "read-only",
                         .count = violations->unlisted,
                         .detail = "too many different files to list"};
    if (violations->unlisted)
        recorder_add(&violations->log, &rest);
}
