#include "cli/detach.h"

#include "base/exit_status.h"
#include "base/fd.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_output(const struct invocation *invocation, char *path, struct error *err)
{
    const char *name = config_value(&invocation->config, OPTION_NAME);
    if (!name) {
        error_set(err, "--detach needs a --name");
        return -1;
    }
    if (!path_make_folders(invocation->project.folder, 0700, err))
        return -1;
    int fd = text_format(path, PATH_MAX, "%s/%s.out", invocation->project.folder, name)
                 ? open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)
                 : -1;
    if (fd < 0)
        error_set_errno(err, "cannot open %s", path);
    return fd;
}

/* The caller's other descriptors go too: it may be waiting for one of its pipes to close. */
static bool leave_caller(int output, int *launched, int lock, bool keeps_descriptors)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0 || setsid() < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        return false;
    fd_close(&nothing);
    if (keeps_descriptors)
        return true;
    /* By way of a higher number, since the lock may have the one that the pipe is to get. */
    int kept = STDERR_FILENO + 2;
    lock = lock ? fcntl(lock, F_DUPFD, kept + 1) : 0;
    *launched = dup2(*launched, STDERR_FILENO + 1);
    bool has_lock = !lock || (dup2(lock, kept) >= 0 && fcntl(kept, F_SETFD, FD_CLOEXEC) == 0);
    system_close_from(lock ? kept + 1 : kept);
    return *launched >= 0 && has_lock;
}

/* What the launch had to say, such as a fallback or why it failed, is shown here as well. */
static int await_launch(int launched, pid_t child, int output, off_t start)
{
    off_t end = 0;
    bool runs = read(launched, &end, sizeof end) == sizeof end;
    if (!runs)
        waitpid(child, NULL, 0);
    char said[8192];
    ssize_t length = pread(output, said,
                           runs ? SMALLER((size_t)(end - start), sizeof said) : sizeof said, start);
    char shown[4 * sizeof said];
    struct span line;
    for (struct span rest = {said, (size_t)LARGER(length, 0)}; span_next_word(&rest, "\n", &line);)
        fprintf(stderr, "%s\n", text_escape(shown, sizeof shown, line.data, line.length));
    return runs ? EXIT_SUCCESS : EXIT_REFUSED;
}

bool detach(const struct invocation *invocation, int *launched, int *status)
{
    char path[PATH_MAX];
    struct error err;
    int ends[2];
    int output = open_output(invocation, path, &err);
    off_t start = output < 0 ? 0 : lseek(output, 0, SEEK_END);
    pid_t child = output < 0 || !system_pipe(ends) ? -1 : fork();
    if (child < 0) {
        *status = command_status(output < 0 ? false : fail_errno(&err, "cannot detach"), &err);
        return false;
    }
    close(ends[child ? 1 : 0]);
    if (child == 0) {
        *launched = ends[1];
        *status = EXIT_REFUSED;
        return leave_caller(output, launched, invocation->run_lock,
                            config_value(&invocation->config, OPTION_CONTROL_FD) ||
                                invocation->config.settings[OPTION_KEEP_FD].count);
    }
    if ((*status = await_launch(ends[0], child, output, start)) == EXIT_SUCCESS)
        notice("started %s; its output goes to %s", config_value(&invocation->config, OPTION_NAME),
               path);
    return false;
}
