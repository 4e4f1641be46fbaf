#include "jail/builtins/builtins.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/builtins/call_starter.h"
#include "jail/builtins/file_commands.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct file_command {
    const char *word;
    size_t argument_count;
    bool (*run)(char *const *arguments);
} file_commands[] = {
    {BUILTIN_READ_FILE, 3, file_command_read},
    {BUILTIN_WRITE_FILE, 4, file_command_write},
    {BUILTIN_LIST_DIR, 1, file_command_list},
};

static const struct file_command *find_file_command(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(file_commands); i++)
        if (!strcmp(word, file_commands[i].word))
            return &file_commands[i];
    return NULL;
}

bool builtins_include(const char *word)
{
    return !strcmp(word, BUILTIN_SERVE) || find_file_command(word);
}

/* By name, since the numbers differ between systems. */
static const char *name_error(int code)
{
#define NAMED(code) \
    {               \
        code, #code \
    }
    static const struct {
        int code;
        const char *name;
    } names[] = {NAMED(EACCES), NAMED(EAGAIN), NAMED(EBUSY),        NAMED(EDQUOT),  NAMED(EEXIST),
                 NAMED(EFBIG),  NAMED(EINVAL), NAMED(EISDIR),       NAMED(ELOOP),   NAMED(EMFILE),
                 NAMED(ENOENT), NAMED(ENOMEM), NAMED(ENAMETOOLONG), NAMED(ENOSPC),  NAMED(ENOTDIR),
                 NAMED(EPERM),  NAMED(EROFS),  NAMED(ESPIPE),       NAMED(ETXTBSY), NAMED(EXDEV)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code)
            return names[i].name;
    return "EIO";
}

static int run_file_command(const struct file_command *command, char *const *arguments)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    signal(SIGXFSZ, SIG_IGN);
    errno = EINVAL;
    /* The file guard must be able to read the paths in this process's calls. */
    if (count == command->argument_count && system_act_as_new_program() && command->run(arguments))
        return EXIT_SUCCESS;
    dprintf(STDERR_FILENO, "%s %s", name_error(errno),
            errno == EINVAL ? "not a regular file" : strerror(errno));
    return EXIT_FAILURE;
}

static void on_term(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    if (info->si_pid == getppid())
        _exit(EXIT_SUCCESS);
}

/* The jail ends with it, so a command's `kill -1` or `pkill` must not end it. */
static int serve(const char *argument, command_trier *try_command)
{
    struct starter starter = {.try_command = try_command};
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGTERM);
    sigaction(SIGTERM,
              &(struct sigaction){.sa_sigaction = on_term, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    sigprocmask(SIG_BLOCK, &all, &starter.user_mask);
    system_set_process_name("sandy-net-serve");
    if (!fd_write_all(STDOUT_FILENO, "", 1))
        return EXIT_REFUSED;
    if (argument && !strcmp(argument, BUILTIN_STARTS_CALLS))
        call_starter_run(&starter);
    else
        while (fd_read_exactly(STDIN_FILENO, &(char){0}, 1) && fd_write_all(STDOUT_FILENO, "", 1))
            continue;
    return EXIT_SUCCESS;
}

void builtins_run(char *const *command, command_trier *try_command)
{
    if (!builtins_include(command[0]))
        return;
    system_close_from(STDERR_FILENO + 1); /* as exec would */
    const struct file_command *file_command = find_file_command(command[0]);
    _exit(file_command ? run_file_command(file_command, command + 1)
                       : serve(command[1], try_command));
}
