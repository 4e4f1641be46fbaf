#include "environment/tool.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "environment/list_file.h"
#include "environment/variables.h"
#include "files/entered.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

static _Noreturn void become_tool(struct tool tool, int output)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    environ = tool.variables->items;
    if (dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        chdir(tool.folder) == 0)
        execvp(tool.words[0], (char *const *)tool.words);
    notice("cannot run %s: %s", tool.words[0], strerror(errno));
    _exit(EXIT_NOT_FOUND);
}

static pid_t start(struct tool tool, int output, struct error *err)
{
    pid_t child = fork();
    if (child == 0)
        become_tool(tool, output);
    if (child < 0)
        error_set_errno(err, "cannot start %s", tool.words[0]);
    return child;
}

pid_t tool_start(struct tool tool, struct error *err)
{
    return start(tool, STDERR_FILENO, err);
}

bool tool_await(pid_t child, const char *name, struct error *err)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return fail_errno(err, "cannot wait for %s", name);
    if (WIFSIGNALED(status))
        return fail(err, "%s was ended by signal %d", name, WTERMSIG(status));
    return !status || fail(err, "%s exited with %d", name, WEXITSTATUS(status));
}

/* Through a file, since a daemon that the tool leaves behind would keep a pipe open. */
bool tool_run(struct tool tool, struct error *err)
{
    AUTO_CLOSE int output = tool.output ? system_memory_file("output") : -1;
    if (tool.output && output < 0)
        return fail_errno(err, "cannot start %s", tool.words[0]);
    pid_t child = start(tool, tool.output ? output : STDERR_FILENO, err);
    return child > 0 && tool_await(child, tool.words[0], err) &&
           (!tool.output || (lseek(output, 0, SEEK_SET) == 0 && fd_read_all(output, tool.output)) ||
            fail_errno(err, "cannot read what %s printed", tool.words[0]));
}

bool tool_run_for_changes(struct tool tool, struct strings *changes, struct error *err)
{
    char path[] = "/tmp/sandy-variables.XXXXXX";
    AUTO_STRINGS struct strings words = {0};
    AUTO_STRINGS struct strings reported = {0};
    AUTO_CLOSE int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return fail_errno(err, "cannot make a file in /tmp");
    bool is_reported = (strings_add_all(&words, tool.words) &&
                        strings_add_all(&words, TOOL_WORDS(ENTERED_PROGRAM, ENTERED_WORD,
                                                           TOOL_REPORT_STEP, path))) ||
                       fail_memory(err);
    tool.words = (const char *const *)words.items;
    is_reported = is_reported && tool_run(tool, err) &&
                  ((list_file_read(AT_FDCWD, path, &reported) && reported.count) ||
                   fail(err, "%s ended before it had made the environment", tool.words[0]));
    unlink(path);
    return is_reported &&
           (variables_compare(tool.variables, &reported, changes) || fail_memory(err));
}

int tool_report_variables(const char *path)
{
    struct strings own = {environ, 0};
    while (environ[own.count])
        own.count++;
    return list_file_write(AT_FDCWD, path, &own) ? EXIT_SUCCESS : EXIT_REFUSED;
}
