#include "jail/linux/notify/started_programs.h"

#include "base/fd.h"
#include "conf/argument_mask.h"
#include "conf/values.h"
#include "jail/linux/notified_call.h"
#include "jail/linux/notify/path_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The letters of the options after which a program takes code or a module, and no file. */
static const char *options_for_code(const char *path)
{
    char name[32];
    const char *file = path_basename(path);
    text_format(name, sizeof name, "%.*s", (int)strcspn(file, "0123456789."), file);
    return value_lists("sh,bash,dash,ash,zsh,ksh,mksh,fish", name)       ? "cs"
           : value_lists("python,pypy", name)                            ? "cm"
           : value_lists("node,nodejs,bun,deno,perl,ruby,php,lua", name) ? "eEp"
                                                                         : NULL;
}

static const char *first_operand(const struct strings *arguments, const char *for_code)
{
    for (size_t i = 1; arguments && i < arguments->count; i++) {
        const char *word = arguments->items[i];
        if (word[0] != '-' && strcmp(word, "run") != 0)
            return word;
        if (word[0] == '-' && word[1] != '-' && strpbrk(word, for_code))
            break;
    }
    return NULL;
}

/* The name of a file that exists is no secret, so it is logged even without --record args. */
static bool find_script(struct exec_call *call, int own_proc, char *script)
{
    const char *for_code = options_for_code(call->path);
    const char *operand = for_code ? first_operand(exec_call_arguments(call), for_code) : NULL;
    if (!operand)
        return false;
    AUTO_CLOSE int root = openat(own_proc, "root", O_PATH | O_CLOEXEC);
    AUTO_CLOSE int folder = openat(own_proc, "cwd", O_PATH | O_CLOEXEC);
    AUTO_WALK_END struct walk_end end = WALK_END_CLOSED;
    struct stat status;
    return path_walk((struct walk_start){root, folder, -1}, operand, true, &end) &&
           fstat(end.file, &status) == 0 && S_ISREG(status.st_mode) &&
           system_path_of(end.file, script);
}

void started_program_describe(const struct file_plan *files, struct exec_call *call,
                              struct started_program *program)
{
    char path[32];
    text_format(path, sizeof path, "/proc/%u", call->request->pid);
    AUTO_CLOSE int own_proc = open(path, O_PATH | O_CLOEXEC);
    ssize_t length = readlinkat(own_proc, "cwd", program->cwd, sizeof program->cwd - 1);
    program->cwd[LARGER(length, 0)] = '\0';
    struct thread_family family = thread_family_read((pid_t)call->request->pid);
    bool is_found = call->outcome == EXEC_FOUND;
    const struct strings *arguments = files->records.args ? exec_call_arguments(call) : NULL;
    if (arguments && arguments->count)
        arguments_pack(arguments->items + 1, &program->words);
    program->event = (struct event){
        .kind = EVENT_EXEC,
        .op = family.has_own_program ? "replace" : "spawn",
        .path = is_found && find_script(call, own_proc, program->script) ? program->script : NULL,
        .pid = family.pid,
        .ppid = family.ppid,
        .host_pid = family.host_pid,
        .exe = is_found ? call->path : "(unknown)",
        .cwd = program->cwd,
        .words = buffer_span(&program->words),
    };
}

/* The access check knows of mounts without execution, and of files that only others may run. */
static bool is_bound_to_fail(const struct exec_call *call)
{
    return call->outcome == EXEC_FAILS ||
           (call->outcome == EXEC_FOUND && faccessat(call->file, "", X_OK, AT_EMPTY_PATH) < 0 &&
            errno == EACCES);
}

void started_program_record(const struct violations *violations, struct exec_call *call)
{
    if (!violations->files->records.programs || is_bound_to_fail(call))
        return;
    struct started_program program;
    program.words = (struct buffer){0};
    started_program_describe(violations->files, call, &program);
    program.event.verdict = VERDICT_ALLOW;
    if (program.event.pid) /* otherwise it has been killed meanwhile */
        recorder_add(&violations->log, &program.event);
    buffer_clear(&program.words);
}
