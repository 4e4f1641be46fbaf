#include "cli/commands.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "cli/call_foreground.h"
#include "cli/call_options.h"
#include "cli/client.h"
#include "conf/narrowing.h"

#include <string.h>
#include <sys/wait.h>

static json_t *read_narrowing(const struct config *given, struct error *err)
{
    AUTO_NARROWING struct narrowing narrowing = {0};
    const struct settings *writes = &given->settings[OPTION_KEEP_WRITABLE];
    for (size_t i = 0; i < writes->count; i++)
        if (!config_add(&narrowing.config, OPTION_WRITE, span_of(writes->items[i].value), "--write",
                        err))
            return NULL;
    narrowing.lists[OPTION_WRITE] = writes->count;
    return narrowing_take_options(&narrowing, given, err)
               ? json_pack("[o]", narrowing_write(&narrowing, err))
               : NULL;
}

static bool read_order(const struct invocation *invocation, struct call_order *order,
                       char *directory, struct error *err)
{
    const struct config *given = &invocation->config;
    const char *chosen = config_value(given, OPTION_CWD);
    order->needs_directory = chosen;
    order->directory = chosen ? directory : invocation->project.directory;
    order->has_terminal = config_flag(given, OPTION_TTY);
    order->is_background = config_flag(given, OPTION_BACKGROUND);
    if (order->has_terminal && order->is_background)
        return fail(err, "a command in the --background cannot have a --tty");
    return (!chosen || project_absolute_path(&invocation->project, chosen, directory, err)) &&
           call_options_read(order, invocation, err) &&
           (order->narrowings = read_narrowing(given, err));
}

/* Whoever reads a pipe would wait for its end, and so for the command. */
static bool leave_pipes(void)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    struct stat status;
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) < 0 ||
            ((fd == STDIN_FILENO || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) &&
             dup2(nothing, fd) < 0))
            return false;
    return nothing >= 0;
}

/* The child's pipe carries one NUL if the command has started, and otherwise the reason. */
static int await_background_start(pid_t child, int news)
{
    struct error err = {0};
    int status = 0;
    if (read(news, err.text, sizeof err.text - 1) == 1 && !err.text[0])
        return EXIT_SUCCESS;
    if (err.text[0])
        notice("%s", err.text);
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status)
               ? WEXITSTATUS(status)
               : EXIT_REFUSED;
}

/* Returns in the child, with the pipe; or -1 on failure. */
static int go_to_background(bool *shows_errors, struct error *err)
{
    int ends[2];
    pid_t child = system_pipe(ends) ? fork() : -1;
    if (child > 0) {
        close(ends[1]);
        _exit(await_background_start(child, ends[0]));
    }
    struct stat status;
    *shows_errors = fstat(STDERR_FILENO, &status) == 0 && !S_ISFIFO(status.st_mode) &&
                    !S_ISSOCK(status.st_mode);
    if (child == 0 && close(ends[0]) == 0 && setsid() >= 0 && leave_pipes())
        return ends[1];
    error_set_errno(err, "cannot go to the background");
    return -1;
}

static void run_call(struct call *call, const struct invocation *invocation,
                     struct call_order *order, char *directory)
{
    struct error err = {.text = "out of memory"};
    bool shows_errors = true;
    AUTO_CLOSE int control =
        read_order(invocation, order, directory, &err) ? client_connect(invocation, &err) : -1;
    int news = control >= 0 && order->is_background ? go_to_background(&shows_errors, &err) : -1;
    if (control < 0 || (order->is_background && news < 0)) {
        notice("%s", err.text);
        call_fail(call, &err);
        return;
    }
    call_foreground(call, fd_take(&control), order, news);
    if (!shows_errors && !call->has_started)
        (void)!fd_write_all(news, call->end.error, span_of(call->end.error).length);
}

/* Opening such a name anew would empty a log behind it, and fails for a socket. Otherwise -1. */
static int find_descriptor(const char *path)
{
    uint64_t number;
    if (text_starts_with(path, "/dev/fd/") &&
        span_to_number(span_of(path + strlen("/dev/fd/")), INT32_MAX, &number))
        return (int)number;
    return !strcmp(path, "/dev/stdout")   ? STDOUT_FILENO
           : !strcmp(path, "/dev/stderr") ? STDERR_FILENO
                                          : -1;
}

/* It is opened before the command runs, which could put a symlink in its place. */
static int open_result(const char *path)
{
    struct error err;
    int given = find_descriptor(path);
    int fd = given >= 0 ? fcntl(given, F_DUPFD_CLOEXEC, CALL_STREAMS)
                        : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
    error_set_errno(&err, "cannot write the --result %s", path);
    if (fd < 0)
        notice("%s", err.text);
    return fd;
}

static bool write_result(int fd, const char *path, json_t *result)
{
    AUTO_FREE char *text = json_dumps(result, JSON_COMPACT | JSON_ENSURE_ASCII);
    struct stat status;
    /* The command may have written there too. */
    bool is_written =
        text && fstat(fd, &status) == 0 &&
        (!S_ISREG(status.st_mode) || find_descriptor(path) >= 0 || ftruncate(fd, 0) == 0) &&
        fd_write_all(fd, text, span_of(text).length) && fd_write_all(fd, "\n", 1);
    if (!is_written)
        notice("cannot write the --result");
    return is_written;
}

static int exec(const struct invocation *invocation)
{
    const char *result_path = config_value(&invocation->config, OPTION_RESULT);
    AUTO_CLOSE int result_file = result_path ? open_result(result_path) : -1;
    if (result_path && result_file < 0)
        return EXIT_REFUSED;
    struct call_order order = {0};
    struct call call = CALL_NONE;
    char directory[PATH_MAX];
    run_call(&call, invocation, &order, directory);
    json_auto_t *result = call_finish(&call, result_path);
    call_close(&call);
    call_options_clear(&order);
    bool is_reported = !result_path || write_result(result_file, result_path, result);
    return is_reported || call.end.status ? call.end.status : EXIT_REFUSED;
}

const struct command command_exec = {
    .name = "exec",
    .summary = "run a command in a running jail",
    .usage = "Usage: sandy-net exec [OPTIONS] [--] COMMAND [ARGUMENT...]\n"
             "       sandy-net exec [OPTIONS] -c STRING\n"
             "\n"
             "The command gets the jail's confinement and environment, and your streams.\n"
             "Options on the network, files and programs only narrow that: the command\n"
             "may do what both they and the jail allow.\n",
    .takes_command = true,
    .run = exec,
};
