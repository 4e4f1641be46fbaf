#include "base/self_exec.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

void self_exec_environment(char *variables[SELF_EXEC_MOST_VARIABLES])
{
    static const char *const kept[] = {
        "LD_LIBRARY_PATH=", "DYLD_LIBRARY_PATH=", "LD_PRELOAD=", "TZ=",
        "ASAN_OPTIONS=",    "UBSAN_OPTIONS="};
    size_t count = 0;
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(kept); i++)
            if (text_starts_with(*variable, kept[i]) && count + 1 < SELF_EXEC_MOST_VARIABLES)
                variables[count++] = *variable;
    variables[count] = NULL;
}

/* By way of numbers above them all, since one may have the number that another is to get. */
static int arrange_descriptors(posix_spawn_file_actions_t *actions, const int *fds, int count)
{
    int spare = SELF_EXEC_FIRST_FD + count;
    for (int i = 0; i < count; i++)
        spare = LARGER(spare, fds[i] + 1);
    int error = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    error = error ? error : posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDOUT_FILENO);
    for (int i = 0; !error && i < count; i++)
        error = posix_spawn_file_actions_adddup2(actions, fds[i], spare + i);
    for (int i = 0; !error && i < count; i++)
        error = posix_spawn_file_actions_adddup2(actions, spare + i, SELF_EXEC_FIRST_FD + i);
    return error;
}

static int spawn(pid_t *pid, const char *word, const posix_spawn_file_actions_t *actions)
{
    char program[PATH_MAX];
    char *variables[SELF_EXEC_MOST_VARIABLES];
    posix_spawnattr_t attributes;
    sigset_t all;
    int error = system_own_image(program) ? posix_spawnattr_init(&attributes) : errno;
    if (error)
        return error;
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    self_exec_environment(variables);
    error = posix_spawn(pid, program, actions, &attributes,
                        (char *const *)(const char *[]){"sandy-net", word, NULL}, variables);
    posix_spawnattr_destroy(&attributes);
    return error;
}

pid_t self_exec_spawn(const char *word, const int *fds, size_t count)
{
    posix_spawn_file_actions_t actions;
    pid_t pid = -1;
    int error = posix_spawn_file_actions_init(&actions);
    if (!error) {
        error = arrange_descriptors(&actions, fds, (int)count);
        error = error ? error : spawn(&pid, word, &actions);
        posix_spawn_file_actions_destroy(&actions);
    }
    errno = error;
    return error ? -1 : pid;
}
