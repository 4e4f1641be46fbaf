#include "jail/linux/notify/exec_calls.h"

#include "jail/linux/notified_call.h"
#include "jail/linux/notify/exec_rules.h"
#include "jail/linux/notify/started_programs.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

bool exec_calls_begin(struct exec_calls *calls, struct violations *violations, int root,
                      int questions)
{
    const struct file_plan *files = violations->files;
    calls->violations = violations;
    calls->judge.sets = &files->commands;
    calls->answers.supervisor = questions;
    return command_judge_prepare(&calls->judge,
                                 &(struct program_tree){root, &files->view, &files->search});
}

/* An inner jail's is prepared at its first exec. One that cannot be refuses everything. */
static struct command_judge *judge_of(struct exec_calls *calls, struct call_source *source)
{
    const struct file_plan *files = calls->violations->files;
    if (!source->narrowed)
        return &calls->judge;
    source->judge.sets = &source->narrowed->commands;
    source->judge.outer = &calls->judge;
    (void)!command_judge_prepare(
        &source->judge, &(struct program_tree){source->root, &files->view, &files->search});
    return &source->judge;
}

bool exec_calls_answer(struct exec_calls *calls, struct call_source *source,
                       const struct seccomp_notif *request)
{
    if (request->data.nr != SYS_execve && request->data.nr != SYS_execveat)
        return false;
    struct exec_call call;
    struct exec_rules rules = {calls->violations, judge_of(calls, source), &calls->answers,
                               source->listener};
    exec_call_read(&call, request);
    if (exec_rules_admit(&rules, &call)) {
        started_program_record(calls->violations, &call);
        notified_call_continue(source->listener, request->id);
    }
    exec_call_clear(&call);
    return true;
}

static void resume(struct exec_calls *calls, struct call_sources *sources, int listener,
                   struct seccomp_notif request)
{
    struct call_source *source = &sources->jail;
    while (source && source->listener != listener)
        source = source->next;
    if (!source ||
        (ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request.id) < 0 && errno == ENOENT))
        return; /* the caller has been killed meanwhile */
    call_sources_set_current(sources, source);
    (void)!exec_calls_answer(calls, source, &request);
    call_sources_set_current(sources, NULL);
}

/* Once the channel is lost, every call that waits is refused in turn. */
void exec_calls_resume(struct exec_calls *calls, struct call_sources *sources)
{
    int listener;
    struct seccomp_notif request;
    while (exec_answers_receive(&calls->answers, &calls->judge, &listener, &request)) {
        resume(calls, sources, listener, request);
        if (calls->answers.supervisor >= 0)
            break;
    }
}

void exec_calls_clear(struct exec_calls *calls)
{
    exec_answers_clear(&calls->answers);
    command_judge_clear(&calls->judge);
}
