#include "jail/linux/notify/exec_rules.h"

#include "base/fd.h"
#include "jail/linux/notified_call.h"
#include "jail/linux/notify/caller_stderr.h"
#include "jail/linux/notify/started_programs.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

static bool read_link(int folder, const char *name, char *target)
{
    ssize_t length = readlinkat(folder, name, target, PATH_MAX - 1);
    target[LARGER(length, 0)] = '\0';
    return length > 0;
}

static int open_to_read(const struct exec_call *call)
{
    char path[32];
    text_format(path, sizeof path, "/proc/self/fd/%d", call->file);
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static void decide(const struct exec_rules *rules, struct exec_call *call,
                   struct command_ruling *ruling)
{
    const struct file_plan *files = rules->violations->files;
    char directory[PATH_MAX];
    char caller[PATH_MAX];
    AUTO_STRINGS struct strings environment = {0};
    AUTO_CLOSE int file = open_to_read(call);
    struct lifted_rule approved[MOST_RECENT_ANSWERS];
    struct started_command command = {
        .tree = {call->root, &files->view, &files->search},
        .project = files->project,
        .directory = directory,
        .given = call->given,
        .path = call->path,
        .file = file,
        .arguments = call->outcome == EXEC_FOUND ? exec_call_arguments(call) : NULL,
        .environment = &environment,
        .caller = caller,
        .process = call->process,
    };
    if (!command.arguments || !read_link(call->process, "cwd", directory) ||
        !read_link(call->process, "exe", caller) ||
        (command_judge_lists_programs(rules->judge) &&
         !exec_call_environment(call, &environment))) {
        *ruling = (struct command_ruling){COMMAND_NOT_ALLOWED,
                                          .detail = "the call cannot be read, or is too large"};
        return;
    }
    size_t count = exec_answers_find_approvals(rules->answers, call, approved);
    command_judge_decide(rules->judge, &command, (struct lifted_rules){approved, count}, ruling);
}

/* A pidfd. Only while the call waits is its number sure to be the caller's. */
static int open_caller(const struct exec_rules *rules, const struct exec_call *call)
{
    AUTO_BUFFER struct buffer status = {0};
    if (!thread_status_read((pid_t)call->request->pid, &status))
        return -1;
    AUTO_CLOSE int process =
        (int)syscall(SYS_pidfd_open, (pid_t)thread_status_number(&status, "Tgid:", 10), 0);
    return ioctl(rules->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->request->id) == 0
               ? fd_take(&process)
               : -1;
}

static void tell_caller(int process, const struct exec_call *call,
                        const struct command_ruling *ruling)
{
    char line[2048];
    char shown[sizeof line];
    char fix[512];
    char text[2 * sizeof line];
    const char *name = path_basename(call->given[0] ? call->given : call->path);
    text_format(line, sizeof line, "blocked %s: %s", name[0] ? name : "a program", ruling->detail);
    text_format(text, sizeof text, "sandy-net: %s\n",
                text_escape(shown, sizeof shown, line, strlen(line)));
    if (ruling->fix[0] && ruling->kind == COMMAND_NOT_ALLOWED)
        text_append(text, sizeof text, "sandy-net:   to allow it: %s\n",
                    text_escape(fix, sizeof fix, ruling->fix, strlen(ruling->fix)));
    caller_stderr_write(process, text);
}

/* On EACCES, as from the kernel, a search of PATH goes on, and may find an allowed program. */
static int refuse(const struct exec_rules *rules, struct exec_call *call,
                  const struct command_ruling *ruling, int process)
{
    bool is_denied = ruling->kind == COMMAND_DENIED;
    struct started_program program = {0};
    started_program_describe(rules->violations->files, call, &program);
    program.event.verdict = VERDICT_DENY;
    program.event.rule = ruling->rule ? ruling->rule->text : NULL;
    program.event.reason = is_denied ? "denied" : "not-allowed";
    program.event.detail = ruling->detail;
    program.event.fix = ruling->fix;
    recorder_add(&rules->violations->log, &program.event);
    buffer_clear(&program.words);
    tell_caller(process, call, ruling);
    int error = is_denied ? EPERM : EACCES;
    exec_answers_add_refusal(rules->answers, call, error);
    return error;
}

/* Returns an errno, or 0 if the call now waits. `earlier` is a refusal of this call, or NULL. */
static int stop(const struct exec_rules *rules, struct exec_call *call,
                struct command_ruling *ruling, const struct recent_answer *earlier)
{
    if (earlier && earlier->error)
        return earlier->error;
    AUTO_CLOSE int process = open_caller(rules, call);
    if (ruling->may_be_approved && !earlier && process >= 0 &&
        exec_answers_ask(rules->answers, rules->listener, call, ruling, process))
        return 0;
    if (earlier && earlier->consent == COMMAND_REFUSED)
        text_append(ruling->detail, sizeof ruling->detail, ", and not approved when asked");
    else if (earlier && ruling->may_be_approved)
        text_format(ruling->fix, sizeof ruling->fix, "--ask");
    return refuse(rules, call, ruling, process);
}

bool exec_rules_admit(const struct exec_rules *rules, struct exec_call *call)
{
    if (!command_judge_has_rules(rules->judge))
        return true;
    /* Not left to the kernel, for which the file might be there by then. */
    int error = call->error;
    if (call->outcome != EXEC_FAILS) {
        struct command_ruling ruling;
        decide(rules, call, &ruling);
        if (ruling.kind == COMMAND_RUNS)
            return true;
        error = stop(rules, call, &ruling, exec_answers_find_refusal(rules->answers, call));
    }
    if (error)
        notified_call_answer(rules->listener, call->request->id, -error);
    return false;
}
