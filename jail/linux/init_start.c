#include "jail/linux/init_start.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/jail.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/init.h"
#include "jail/linux/init_image.h"
#include "jail/linux/namespace_advice.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool map_own_id(const char *file, unsigned id)
{
    char line[48];
    text_format(line, sizeof line, "%u %u 1", id, id);
    return file_write(AT_FDCWD, file, line);
}

bool init_map_identity(uid_t user, gid_t group)
{
    return map_own_id("/proc/self/uid_map", user) &&
           file_write(AT_FDCWD, "/proc/self/setgroups", "deny") &&
           map_own_id("/proc/self/gid_map", group);
}

/* Only ambient capabilities outlast the exec of a user other than root. */
static bool keep_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, sets) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        sets[i].inheritable = sets[i].permitted;
    if (syscall(SYS_capset, &header, sets) < 0)
        return false;
    unsigned long capability = 0;
    while (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0UL, 0UL) == 0)
        capability++;
    return errno == EINVAL && capability > CAP_AUDIT_READ;
}

/* Each is first moved out of the way, since it may have the number that another is to get. */
static bool place_descriptors(int *channel, int plan, int *image)
{
    int *fds[] = {channel, &plan, image};
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        int moved = *fds[i] < 0 ? -1 : fcntl(*fds[i], F_DUPFD_CLOEXEC, INIT_PLAN_FD + 1);
        if (*fds[i] >= 0 && moved < 0)
            return false;
        *fds[i] = moved;
    }
    return dup2(*channel, INIT_CHANNEL_FD) >= 0 && dup2(plan, INIT_PLAN_FD) >= 0;
}

/* Where no program may be run from memory, the same code starts as part of the whole binary. */
static void exec_init(int image)
{
    char *variables[SELF_EXEC_MOST_VARIABLES] = {NULL};
    char *const *words = (char *const *)(const char *[]){"sandy-net", JAIL_ENTRY_WORD, NULL};
    char program[PATH_MAX];
    if (image >= 0)
        fexecve(image, words, variables);
    self_exec_environment(variables);
    if (system_own_image(program))
        execve(program, words, variables);
}

static _Noreturn void become_init(uid_t user, gid_t group, int channel, int plan)
{
    struct error err;
    if (!init_map_identity(user, group)) {
        error_set_errno(&err, "cannot map the user into the jail");
    } else {
        int image = init_image_open();
        if (keep_capabilities() && place_descriptors(&channel, plan, &image))
            exec_init(image);
        error_set_errno(&err, "cannot start the jail's init process");
    }
    channel_send_error(channel, &err);
    _exit(EXIT_REFUSED);
}

pid_t init_start(int channel, int plan, struct error *err)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid =
        (pid_t)syscall(SYS_clone, (unsigned long)JAIL_NAMESPACES | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0)
        become_init(user, group, channel, plan);
    if (pid > 0)
        system_move_to_other_processor(pid);
    if (pid < 0) {
        error_set_errno(err, "cannot make the jail's namespaces");
        advise_on_namespaces(err);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}
