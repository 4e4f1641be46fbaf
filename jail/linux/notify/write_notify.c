#include "jail/write_notify.h"

#include "base/fd.h"
#include "base/thread.h"
#include "files/held/git.h"
#include "files/held/paths.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/notified_call.h"
#include "jail/linux/notify/call_authorship.h"
#include "jail/linux/notify/call_configs.h"
#include "jail/linux/notify/call_paths.h"
#include "jail/linux/notify/call_sources.h"
#include "jail/linux/notify/caller_threads.h"
#include "jail/linux/notify/calling_program.h"
#include "jail/linux/notify/exec_calls.h"
#include "jail/linux/notify/file_record.h"
#include "jail/linux/notify/held_calls.h"
#include "jail/linux/notify/held_moves.h"
#include "jail/linux/notify/layer_calls.h"
#include "jail/linux/notify/namespace_calls.h"
#include "jail/linux/notify/narrowed_calls.h"
#include "jail/linux/notify/reading_opens.h"
#include "jail/linux/notify/restored_covers.h"
#include "jail/linux/notify/socket_forward.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    COPIES_PER_REFRESH = 16,
    REFRESH_MS = 500,
    CATCH_UP_MS = 2, /* after a call that may be git's last */
};

/* One for the process. It has a thread of its own, because the caller waits for every answer. */
static struct write_notify {
    size_t refreshes_skipped;
    struct call_sources sources;
    struct call_source *source; /* of the call that is being answered */
    struct violations *violations;
    struct held_run *held; /* NULL if nothing can be held */
    struct held_git git;
    struct checkout_removal checkouts;
    struct namespace_calls namespaces;
    struct exec_calls execs;
    struct nested_paths nested;
    struct layer_calls layers;
    struct restored_covers covers;
    enum written written;
    bool running;
    pthread_t thread;
} state;

static void record(const struct write_notify *notify, const struct reported_call *reported,
                   const struct attempt *attempt, const struct violation *violation)
{
    struct process who;
    thread_identify((pid_t)reported->request->pid, &who, &(mode_t){0});
    violations_record(notify->violations, attempt, violation, &who);
}

static struct held_call describe_held(const struct reported_call *reported)
{
    const struct writing_call *call = reported->call;
    const __u64 *arguments = reported->request->data.args;
    struct process who;
    mode_t mask;
    thread_identify((pid_t)reported->request->pid, &who, &mask);
    struct held_call held = {call->kind,
                             .is_from_git = calling_program_is_git(reported->request->pid)};
    if (call->kind == CALL_OPENS) {
        struct open_request how = call_paths_open_request(reported);
        held.flags = how.flags;
        held.mode = S_IFREG | (how.mode & ACCESSPERMS & ~mask);
    } else if (call->is_for_folders) {
        held.flags = AT_REMOVEDIR;
        held.mode = S_IFDIR | (arguments[call->names[0].path] & ACCESSPERMS & ~mask);
    } else if (call->number == SYS_unlinkat || call->number == SYS_renameat2) {
        held.flags = (uint32_t)arguments[call->number == SYS_unlinkat ? 2 : 4];
    }
    return held;
}

static void answer_with_file(const struct write_notify *notify, uint64_t id, int fd, uint64_t flags)
{
    AUTO_CLOSE int owned = fd;
    struct seccomp_notif_addfd added = {id, SECCOMP_ADDFD_FLAG_SEND, (uint32_t)owned,
                                        .newfd_flags = flags & O_CLOEXEC};
    if (ioctl(notify->source->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &added) < 0)
        notified_call_answer(notify->source->listener, id, -errno);
}

/* `paths[which]` is held. A name that the call cannot change is NULL. */
static void answer_held(const struct write_notify *notify, const struct reported_call *reported,
                        struct call_path *const paths[2], size_t which)
{
    uint64_t id = reported->request->id;
    struct held_call call = describe_held(reported);
    for (size_t i = 0; i < COUNT_OF(call.names); i++)
        call.names[i] = paths[i] ? &paths[i]->attempt : NULL;
    struct held_answer answer = held_calls_answer(notify->held, &call);
    for (size_t i = 0; i < COUNT_OF(call.names) && answer.kind == HELD_CONTINUE; i++)
        if (paths[i] &&
            (!narrowed_calls_open_copy(notify->source, notify->held, paths[i]->attempt.path) ||
             call_paths_is_covered(reported, paths[i])))
            answer = (struct held_answer){HELD_REFUSED, ESTALE, -1};
    if (answer.kind == HELD_REFUSED) {
        struct violation violation = {
            "protected", held_describe_error(answer.error), "--unprotect",
            protection_covering(&notify->violations->files->protection, paths[which]->attempt.path),
            true};
        record(notify, reported, &paths[which]->attempt, &violation);
    }
    if (answer.kind == HELD_RETURN && !answer.error)
        file_record_note_done(reported);
    if (answer.kind == HELD_CONTINUE)
        notified_call_continue(notify->source->listener, id);
    else if (answer.kind == HELD_OPENED)
        answer_with_file(notify, id, answer.fd, call.flags);
    else
        notified_call_answer(notify->source->listener, id,
                             answer.kind == HELD_RETURN ? -answer.error : -EROFS);
}

static bool is_held(const struct write_notify *notify, const struct call_path *found)
{
    const struct file_plan *files = notify->violations->files;
    return notify->held && found->placement.covering &&
           held_paths_place(files, found->attempt.path) == HELD_IN_STORE;
}

/* The first thing that git does is to open /dev/null for reading and writing. */
static bool is_start_of_git(const struct reported_call *reported, const struct call_path *found)
{
    return reported->call->kind == CALL_OPENS && !strcmp(found->attempt.path, "/dev/null") &&
           (call_paths_open_request(reported).flags & O_ACCMODE) == O_RDWR &&
           calling_program_is_git(reported->request->pid);
}

static void follow_git(struct write_notify *notify, const struct reported_call *reported,
                       struct call_path *const paths[2])
{
    if (!notify->held)
        return;
    held_run_finish_removal(notify->held);
    if (paths[0] && is_start_of_git(reported, paths[0]))
        held_git_start(&notify->git);
    else if (paths[0])
        held_git_hear(&notify->git, paths[0]->attempt.path,
                      paths[1] ? paths[1]->attempt.path : NULL);
}

/* True if the call has been answered. */
static bool answer_checkout_removal(struct write_notify *notify,
                                    const struct reported_call *reported,
                                    const struct attempt *attempt)
{
    const struct file_plan *files = notify->violations->files;
    if (!notify->held || !files->can_hold || attempt->op != FILE_REMOVE ||
        !checkout_removal_may_concern(files, attempt->path))
        return false;
    struct remover remover;
    enum checkout_answer answer =
        calling_program_removes(reported->request->pid, &remover)
            ? checkout_removal_answer(&notify->checkouts, &remover, attempt->path)
            : CHECKOUT_UNCONCERNED;
    strings_clear(&remover.operands);
    if (answer == CHECKOUT_UNCONCERNED)
        return false;
    if (answer == CHECKOUT_IN_USE)
        record(
            notify, reported, attempt,
            &(struct violation){"protected", "its worktree is still there", .must_refuse = true});
    notified_call_answer(notify->source->listener, reported->request->id,
                         answer == CHECKOUT_IN_USE ? -EROFS : 0);
    return true;
}

static bool is_git_mv_of_held_paths(const struct write_notify *notify,
                                    const struct reported_call *reported,
                                    const struct attempt *attempt)
{
    return notify->held && attempt->op == FILE_RENAME && S_ISDIR(attempt->existing) &&
           map_get(&notify->violations->files->view.pinned, span_of(attempt->path)) &&
           calling_program_is_git(reported->request->pid) &&
           held_moves_can_empty(notify->held, attempt->path);
}

/*
 * `mv f folder` and `ln -s f folder` first try the folder's own name. That call must not count as a
 * denial, nor as one that may have replaced the folder. True if it has been answered.
 */
static bool answer_probe_of_folder(const struct write_notify *notify,
                                   const struct reported_call *reported,
                                   const struct attempt *attempt, size_t which)
{
    const struct writing_call *call = reported->call;
    bool needs_free_name =
        call->number == SYS_renameat2
            ? which && reported->request->data.args[4] == RENAME_NOREPLACE
            : attempt->op == FILE_CREATE && call->kind != CALL_OPENS && !call->is_for_folders;
    if (!needs_free_name || !S_ISDIR(attempt->existing) ||
        !(authorship_follows(attempt->path) ||
          map_get(&notify->violations->files->view.pinned, span_of(attempt->path))))
        return false;
    notified_call_answer(notify->source->listener, reported->request->id, -EEXIST);
    return true;
}

/* Logs any violation. True if the call has been answered. */
static bool refuse_violation(const struct write_notify *notify,
                             const struct reported_call *reported, const struct call_path *found)
{
    struct violation violation = {"read-only", "it was passed in as read-only",
                                  .must_refuse = false};
    if (found->is_passed) {
        /* Its read-only mount refuses the call, unless that writes to a device or a FIFO. */
        if (found->attempt.op != FILE_WRITE || S_ISREG(found->attempt.existing))
            record(notify, reported, &found->attempt, &violation);
        return false;
    }
    if (!violations_judge_placed(notify->violations, &found->attempt, found->placement,
                                 &violation) ||
        !call_paths_has_folder(reported, found))
        return false;
    record(notify, reported, &found->attempt, &violation);
    if (!violation.must_refuse)
        return false;
    call_authorship_add_failure(reported);
    notified_call_answer(notify->source->listener, reported->request->id, -EROFS);
    return true;
}

static const struct writing_call *writing_call_numbered(int number)
{
    const struct writing_call *call = writing_calls;
    while (call < writing_calls + COUNT_OF(writing_calls) - 1 && call->number != number)
        call++;
    return call;
}

/* `held` is the index of a held path, or SIZE_MAX. */
static void answer_unrefused(struct write_notify *notify, struct reported_call *reported,
                             struct call_path found[2], struct call_path *paths[2], size_t held)
{
    uint64_t id = reported->request->id;
    /* Under --no-watch only some commands are heard, which says nothing of who wrote a file. */
    bool hears_all = notify->violations->authorship->hears_calls;
    if (hears_all)
        call_authorship_add(reported, found);
    file_record_expect(reported, found);
    if (held != SIZE_MAX && reported->call->kind == CALL_RENAMES &&
        (found[0].is_apart || found[1].is_apart)) {
        notified_call_answer(notify->source->listener, id, -EXDEV);
        return;
    }
    if (held != SIZE_MAX) {
        answer_held(notify, reported, paths, held);
        return;
    }
    follow_git(notify, reported, paths);
    if (hears_all && call_configs_follow(reported, found)) {
        notified_call_answer(notify->source->listener, id, 0);
        return;
    }
    layer_calls_prepare(&notify->layers, reported, found);
    notified_call_continue(notify->source->listener, id);
}

static bool may_reach_home_layer(const struct call_path *found, bool is_described)
{
    if (!is_described)
        return found->is_unknown || found->is_apart;
    const struct view_entry *holder = found->placement.holder;
    return holder->kind == VIEW_LAYER || holder->is_private_home ||
           (holder->kind == VIEW_WRITE && holder->content.length);
}

static void answer_write(struct write_notify *notify, const struct seccomp_notif *request)
{
    const struct writing_call *call = writing_call_numbered(request->data.nr);
    struct reported_call reported = {notify->violations, notify->source->root, request, call,
                                     notify->source->sockets.has_namespaces ? &notify->nested
                                                                            : NULL};
    struct call_path found[2];
    struct call_path *paths[2] = {NULL, NULL};
    size_t held = SIZE_MAX;
    if (file_record_only_reads(&reported, notify->source->narrowed)) {
        notified_call_continue(notify->source->listener, request->id);
        return;
    }
    found[0].may_change = found[0].is_unknown = found[0].is_apart = false;
    found[1].may_change = found[1].is_unknown = found[1].is_apart = false;
    bool is_described[2] = {call_paths_describe(&reported, 0, &found[0]),
                            call->names[1].path && call_paths_describe(&reported, 1, &found[1])};
    if (may_reach_home_layer(&found[0], is_described[0]) ||
        may_reach_home_layer(&found[1], is_described[1]))
        notify->written = WRITTEN_ANYWHERE;
    int for_reading = is_described[0] ? reading_opens_answer(&reported, &found[0]) : -1;
    if (for_reading >= 0) {
        answer_with_file(notify, request->id, for_reading, O_CLOEXEC);
        return;
    }
    if (narrowed_calls_answer(notify->source, notify->violations, &reported, found, is_described))
        return;
    for (size_t which = 0; which < COUNT_OF(found); which++) {
        const struct attempt *attempt = &found[which].attempt;
        if (!is_described[which])
            continue;
        paths[which] = &found[which];
        found[which].may_change = true;
        if (answer_checkout_removal(notify, &reported, attempt))
            return;
        if (is_held(notify, paths[which]) ||
            (!which && is_git_mv_of_held_paths(notify, &reported, attempt)))
            held = call_paths_has_folder(&reported, paths[which]) ? which : held;
        else if (answer_probe_of_folder(notify, &reported, attempt, which) ||
                 refuse_violation(notify, &reported, paths[which]))
            return;
    }
    answer_unrefused(notify, &reported, found, paths, held);
}

static void answer_next_call(struct write_notify *notify)
{
    struct seccomp_notif request = {0};
    if (ioctl(notify->source->listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
        return; /* the caller was interrupted or killed */
    if (file_record_hear(notify->source->listener, &request) ||
        exec_calls_answer(&notify->execs, notify->source, &request) ||
        namespace_calls_answer(&notify->namespaces, notify->source->listener, &request) ||
        socket_forward_call(&notify->source->sockets, notify->source->listener, &request))
        return;
    notify->written = LARGER(notify->written, WRITTEN_ELSEWHERE);
    caller_threads_hear((pid_t)request.pid);
    held_git_catch_up(&notify->git);
    answer_write(notify, &request);
}

/* Returns how long the next may wait, for poll. */
static int refresh_if_due(struct write_notify *notify, int64_t *due)
{
    if (!notify->held)
        return -1;
    held_git_catch_up(&notify->git);
    if (time_monotonic_ms() >= *due) {
        held_run_finish_removal(notify->held);
        /* Less often where there are many copies, so that an idle jail stays cheap. */
        if (notify->refreshes_skipped++ >= notify->held->seen.count / COPIES_PER_REFRESH) {
            notify->refreshes_skipped = 0;
            held_run_refresh(notify->held);
        }
        held_git_warn(&notify->git);
        *due = time_monotonic_ms() + REFRESH_MS;
    }
    int64_t left = *due - time_monotonic_ms();
    return notify->git.lock[0] ? CATCH_UP_MS : (int)LARGER(left, 0);
}

static void hear_source(struct write_notify *notify, struct call_source *source)
{
    notify->source = source;
    call_sources_set_current(&notify->sources, source);
    if (source->has_denials)
        socket_forward_log_denials(&source->sockets, notify->violations);
    if (source->has_call)
        answer_next_call(notify);
    call_sources_set_current(&notify->sources, NULL);
}

static void *answer_calls(void *argument)
{
    struct write_notify *notify = argument;
    struct pollfd others[OTHER_WATCHES] = {
        {.fd = notify->covers.socket, .events = POLLIN},
        {.fd = notify->execs.answers.supervisor, .events = POLLIN}};
    int64_t due = time_monotonic_ms() + REFRESH_MS;
    while (call_sources_wait(&notify->sources, others,
                             file_record_catch_up(refresh_if_due(notify, &due)))) {
        if (!notify->sources.has_events)
            caller_threads_close();
        if (others[0].revents)
            restored_covers_receive(&notify->covers, notify->violations->files);
        if (others[0].revents & POLLHUP)
            others[0].fd = -1;
        if (others[1].revents)
            exec_calls_resume(&notify->execs, &notify->sources);
        others[1].fd = notify->execs.answers.supervisor;
        for (struct call_source *source = &notify->sources.jail; source; source = source->next)
            hear_source(notify, source);
        if (notify->sources.jail.sockets.has_namespaces)
            restored_covers_tell(&notify->covers, notify->violations);
    }
    caller_threads_close();
    file_record_finish();
    return NULL;
}

bool write_notify_start(struct write_notify_handles handles, struct violations *violations,
                        struct held_run *held, struct error *err)
{
    state = (struct write_notify){.held = handles.fds[HANDLE_HELD_MOUNTS] >= 0 ? held : NULL,
                                  .git.run = held,
                                  .violations = violations,
                                  .layers.contexts = handles.fds[HANDLE_LAYER_CONTEXTS],
                                  .covers.socket = handles.fds[HANDLE_RESTORED_COVERS]};
    struct call_source *jail = &state.sources.jail;
    call_sources_begin(&state.sources, handles.fds);
    if (jail->listener < 0) {
        call_sources_clear(&state.sources);
        return true;
    }
    violations->find_origin = call_sources_find_origin;
    state.namespaces = (struct namespace_calls){.violations = violations, .init = &jail->sockets};
    if (!exec_calls_begin(&state.execs, violations, jail->root, handles.command_questions))
        return fail_memory(err);
    state.nested.jail_root = jail->root;
    state.nested.project_folder = violations->files->project->folder;
    if (state.held) {
        state.checkouts =
            (struct checkout_removal){held->files, &held->view, &held->quarantine, {0}};
        held_run_attach(held, jail->root, handles.fds[HANDLE_HELD_MOUNTS]);
    }
    file_record_begin(violations, jail->root, state.held);
    violations->authorship->hears_calls = !violations->files->is_unwatched;
    state.running = thread_start(&state.thread, answer_calls, &state);
    return state.running || fail_errno(err, "cannot watch the jail's writes");
}

bool write_notify_is_running(void)
{
    return state.running;
}

enum written write_notify_finish(void)
{
    if (!state.running)
        return WRITTEN_ANYWHERE;
    pthread_join(state.thread, NULL);
    nested_paths_clear(&state.nested);
    exec_calls_clear(&state.execs);
    strings_clear(&state.covers.paths);
    authorship_stop_awaiting(state.violations->authorship);
    held_git_clear(&state.git);
    strings_clear(&state.checkouts.removed);
    call_sources_clear(&state.sources);
    return state.violations->files->is_unwatched ? WRITTEN_ANYWHERE : state.written;
}
