#include "guard/process.h"

#include "audit/event_codec.h"
#include "base/exit_status.h"
#include "base/fd.h"
#include "base/screen.h"
#include "files/agent/run.h"
#include "files/apply/baseline.h"
#include "files/held/exit.h"
#include "files/layer/groups.h"
#include "files/sweep/run_check.h"
#include "guard/requests.h"
#include "jail/confinement.h"

#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>

struct guard_process {
    struct codec plan_message;
    struct guard_plan plan;
    struct run_check check;
    struct violations violations;
    struct held_run held;
    bool is_watching;
};

/* Waits for the supervisor, so that a refusal is in the log before the workload hears of it. */
static void send_event(void *context, const struct event *event)
{
    const struct violations *violations = context;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    AUTO_CODEC struct codec message = {0};
    struct event copy = *event;
    if (violations->find_origin && copy.kind != EVENT_CHANGE)
        violations->find_origin(&copy);
    event_transfer(&message, &copy);
    pthread_mutex_lock(&lock);
    bool is_recorded = codec_send(GUARD_EVENTS, &message, -1) &&
                       (!event_is_awaited(&copy) || fd_read_exactly(GUARD_EVENTS, &(char){0}, 1));
    pthread_mutex_unlock(&lock);
    if (!is_recorded)
        notice("the file guard cannot send a record to the audit log");
}

static void reply(bool succeeded, struct error *err)
{
    AUTO_CODEC struct codec message = {0};
    codec_error(&message, succeeded ? &(struct error){0} : err);
    if (!codec_send(GUARD_ORDERS, &message, -1) && errno != EPIPE && errno != ECONNRESET)
        _exit(EXIT_REFUSED);
}

static bool begin(struct guard_process *guard, struct error *err)
{
    struct guard_plan *plan = &guard->plan;
    struct recorder log = {send_event, &guard->violations, plan->run, plan->logs[0]};
    guard->violations = (struct violations){
        .files = &plan->files, .log = log, .authorship = &guard->check.authorship};
    return requests_start(plan, err) &&
           (!plan->has_jail ||
            (held_run_begin(&guard->held, &plan->files, &guard->check.authorship, log, err) &&
             run_check_begin(&guard->check, &plan->files, log, err)));
}

static void report_unrecorded(const struct guard_process *guard)
{
    static const char detail[] = "programs, changes and reads are not recorded, since that needs "
                                 "seccomp notification on Linux";
    const struct record_scope *scope = &guard->plan.files.records;
    if (scope->programs || scope->changes || scope->reads)
        recorder_add(&guard->violations.log,
                     &(struct event){.kind = EVENT_RUN, .op = "unrecorded", .detail = detail});
    if (scope->is_asked_for)
        notice("--record: %s", detail);
}

static void report_unwatched(const struct guard_process *guard)
{
    recorder_add(&guard->violations.log,
                 &(struct event){.kind = EVENT_RUN,
                                 .op = "unrecorded",
                                 .detail = "changes and denied writes are not recorded, "
                                           "because of --no-watch"});
}

static bool start_watching(struct guard_process *guard, struct error *err)
{
    struct write_notify_handles handles;
    if (!guard_handles_receive(GUARD_ORDERS, &handles))
        return fail_errno(err, "the file guard cannot receive the jail");
    guard->check.absent_names.shared_events = handles.name_events;
    handles.command_questions = guard->plan.command_questions;
    screen_postpone_notices();
    guard->is_watching = write_notify_start(handles, &guard->violations, &guard->held, err);
    if (guard->is_watching && !write_notify_is_running())
        report_unrecorded(guard);
    else if (guard->is_watching && guard->plan.files.is_unwatched)
        report_unwatched(guard);
    return guard->is_watching;
}

static void keep_overlay(const struct guard_process *guard)
{
    const struct layer *layer = &guard->plan.layers.workspace;
    struct error err;
    if (layer->lock >= 0)
        layer_groups_remove_unused(layer, guard->plan.project.workspace);
    if (!guard->check.files || layer->lock < 0 || !layer_holds_changes(layer))
        return;
    if (!baseline_update(layer, guard->plan.project.workspace, &err))
        notice("%s; `diff` and `apply` will try again", err.text);
    if (!guard->plan.files.quiet)
        notice("changes wait in the overlay: see `sandy-net diff`, then `apply` or `discard`");
}

/* A failure has been explained by then. */
static bool finish(struct guard_process *guard, bool was_launched, struct error *err)
{
    screen_release_notices();
    enum written written = write_notify_finish();
    guard->is_watching = false;
    violations_finish(&guard->violations);
    bool is_safe = run_check_end(&guard->check, was_launched && written != WRITTEN_NOWHERE);
    held_exit_settle(&guard->held, guard->plan.layers.held_lock);
    is_safe &= !guard->held.quarantine.failed;
    if (was_launched)
        agent_run_finish(&guard->plan.files, guard->violations.log);
    keep_overlay(guard);
    run_layers_release(&guard->plan.layers);
    run_layers_make_removable(&guard->plan.layers, &guard->plan.files,
                              was_launched ? written : WRITTEN_ANYWHERE);
    return is_safe || fail(err, "the sweep is incomplete");
}

/* False once the supervisor has gone. Of any other failure, the supervisor tells. */
static bool next_order(enum guard_order *order)
{
    errno = 0;
    if (fd_read_exactly(GUARD_ORDERS, order, sizeof *order))
        return true;
    if (errno && errno != ECONNRESET)
        _exit(EXIT_REFUSED);
    return false;
}

/* While the command starts, since removing a folder can wait for the disk. */
static void tidy_layer(const struct layer *layer)
{
    layer_tidy(layer);
    layer_open_up_scratch(layer);
}

static void obey(struct guard_process *guard)
{
    struct error err;
    for (enum guard_order order; next_order(&order);) {
        bool done = order == ORDER_WATCH ? start_watching(guard, &err)
                                         : finish(guard, order == ORDER_FINISH, &err);
        reply(done, &err);
        if (order == ORDER_WATCH && !done)
            return; /* handles that were left unread would be taken for the next order */
        if (!guard->is_watching)
            continue;
        tidy_layer(&guard->plan.layers.home);
        tidy_layer(&guard->plan.layers.workspace);
        absent_names_watch_until(&guard->check.absent_names, GUARD_ORDERS);
    }
}

/* The locks go first, since the exit of a process that watches folders takes milliseconds. */
static _Noreturn void leave(struct guard_process *guard)
{
    fd_close(&guard->plan.layers.home.lock);
    fd_close(&guard->plan.layers.workspace.lock);
    screen_release_notices();
    if (guard->is_watching) {
        fd_close(&guard->check.record);
        write_notify_finish();
        held_exit_abandon(&guard->held, guard->plan.layers.held_lock);
        notice(
            "the supervisor has died, and the jail with it; what the command wrote is unchecked");
        run_layers_make_removable(&guard->plan.layers, &guard->plan.files, WRITTEN_ANYWHERE);
    } else {
        (void)!run_check_end(&guard->check, false);
    }
    _exit(EXIT_SUCCESS);
}

static void prepare_process(void)
{
    struct rlimit descriptors;
    system_set_process_name("sandy-net-guard");
    system_close_from(GUARD_FD_END);
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

/* It answers the plan twice: whether it is confined, and whether it is ready. */
_Noreturn void guard_main(void)
{
    static struct guard_process guard; /* its threads use it too */
    struct error err;
    prepare_process();
    bool is_confined = confine_file_guard((struct unlisted_calls){GUARD_PEER, GUARD_REPORTS}, &err);
    if (!guard_plan_receive(GUARD_ORDERS, &guard.plan_message, &guard.plan))
        _exit(EXIT_REFUSED);
    reply(is_confined, &err);
    reply(begin(&guard, &err), &err);
    obey(&guard);
    leave(&guard);
}
