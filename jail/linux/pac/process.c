#include "jail/pac_process.h"

#include "base/codec.h"
#include "base/exit_status.h"
#include "base/fd.h"
#include "base/self_exec.h"
#include "jail/linux/filter.h"
#include "jail/linux/pac/script.h"

#include "seccomp_filters.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>

enum {
    CPU_SECONDS = 2,
    STARTER_FD = SELF_EXEC_FIRST_FD,
};

int pac_process_start(pid_t *pid, struct error *err)
{
    int ends[2] = {-1, -1};
    bool has_ends = system_socket_pair(SOCK_STREAM, ends);
    AUTO_CLOSE int own = ends[0];
    AUTO_CODEC struct codec greeting = {0};
    *pid = has_ends ? self_exec_spawn(PAC_ENTRY_WORD, &ends[1], 1) : -1;
    fd_close(&ends[1]);
    if (*pid < 0 || !codec_receive(own, &greeting, NULL)) {
        error_set_errno(err, "cannot start the process for PAC scripts");
        return -1;
    }
    codec_error(&greeting, err);
    return err->text[0] ? -1 : fd_take(&own);
}

static void on_time_limit(int number)
{
    (void)number;
    pac_script_fail("it ran for more than 2 s");
}

/* The kernel's limits are for an engine that a script has broken into. */
static bool limit_resources(void)
{
    sigset_t time_limit;
    sigemptyset(&time_limit);
    sigaddset(&time_limit, SIGXCPU);
    sigaction(SIGXCPU, &(struct sigaction){.sa_handler = on_time_limit}, NULL);
    sigprocmask(SIG_UNBLOCK, &time_limit, NULL);
#ifndef __SANITIZE_ADDRESS__ /* which reserves terabytes */
    const rlim_t bytes = (rlim_t)4 * PAC_SCRIPT_MOST_BYTES_IN_USE;
    struct rlimit memory;
    if (getrlimit(RLIMIT_AS, &memory) < 0 ||
        (memory.rlim_cur > bytes && setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) < 0))
        return false;
#endif
    return setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS + 1}) == 0;
}

static _Noreturn void answer_question(const struct duktape *engine, int channel)
{
    if (dup2(channel, PAC_SCRIPT_CHANNEL) < 0)
        _exit(EXIT_REFUSED);
    system_close_from(PAC_SCRIPT_CHANNEL + 1);
    if (!limit_resources() || prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0 ||
        FILTER_LOAD(pac_script_filter, 0) < 0)
        pac_script_fail("its process cannot be confined");
    pac_script_run(engine);
}

/* With TZ set, glibc reads the time zone once, which a confined process could not. */
static void prepare_starter(void)
{
    system_set_process_name("sandy-net-pac");
    system_close_from(STARTER_FD + 1);
    dup2(STDIN_FILENO, STDERR_FILENO);
    signal(SIGCHLD, SIG_IGN);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setenv("TZ", ":/etc/localtime", false);
    tzset();
}

/* The starter reads nothing but descriptors, and never sees a script. */
_Noreturn void pac_process_main(void)
{
    static struct duktape engine;
    struct error err = {0};
    struct codec greeting = {0};
    prepare_starter();
    bool has_engine = duktape_load(&engine, &err);
    codec_error(&greeting, &err);
    if (!codec_send(STARTER_FD, &greeting, -1) || !has_engine)
        _exit(EXIT_REFUSED);
    for (int channel; fd_receive_packet(STARTER_FD, &(char){0}, 1, &channel); fd_close(&channel))
        if (channel >= 0 && fork() == 0)
            answer_question(&engine, channel);
    _exit(EXIT_SUCCESS);
}
