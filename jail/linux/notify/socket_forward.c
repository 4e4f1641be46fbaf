#include "jail/linux/notify/socket_forward.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static bool is_socket_call(int number)
{
    return number == SYS_bind || number == SYS_connect || number == SYS_sendto ||
           number == SYS_sendmsg || number == SYS_sendmmsg;
}

static bool send_to_init(const struct socket_forward *forward,
                         const struct seccomp_notif *notification)
{
    AUTO_BUFFER struct buffer status = {0};
    if (!thread_status_read((pid_t)notification->pid, &status))
        return false;
    struct socket_call call = {0};
    call.notification = *notification;
    call.process = thread_status_id_below_jail(&status, "NStgid:", forward->depth);
    call.thread = thread_status_id_below_jail(&status, "NSpid:", forward->depth);
    call.process_in_jail = thread_status_id_in_jail(&status, "NStgid:");
    call.own_process = (pid_t)thread_status_number(&status, "NStgid:", 10);
    call.may_be_nested = forward->has_namespaces;
    call.is_alone =
        !forward->has_shared_descriptors && thread_status_number(&status, "Threads:", 10) == 1;
    return send(forward->channel, &call, sizeof call, MSG_NOSIGNAL) == sizeof call;
}

void socket_forward_to_init(const struct socket_forward *forward, int listener,
                            const struct seccomp_notif *notification)
{
    if (!send_to_init(forward, notification))
        notified_call_answer(listener, notification->id, -ENOBUFS);
}

bool socket_forward_call(struct socket_forward *forward, int listener,
                         const struct seccomp_notif *notification)
{
    /* Besides those of namespace_calls.h, the filter reports a clone that shares its descriptors
     * with another process. */
    if (notification->data.nr == SYS_clone) {
        forward->has_shared_descriptors = true;
        notified_call_continue(listener, notification->id);
        return true;
    }
    if (!is_socket_call(notification->data.nr))
        return false;
    socket_forward_to_init(forward, listener, notification);
    return true;
}

/* Only the first, so that a flood of them costs the log nothing. */
static void log_refused_mount(struct socket_forward *forward, const struct recorder *log,
                              const char *type, const struct process *who)
{
    char detail[128];
    text_format(detail, sizeof detail,
                "no file system of the type '%.32s' can be mounted in the jail", type);
    if (!forward->has_logged_mount)
        recorder_add(log, &(struct event){.kind = EVENT_SYSCALL,
                                          .verdict = VERDICT_ERROR,
                                          .op = "mount",
                                          .reason = "file-system",
                                          .detail = detail,
                                          .pid = who->pid,
                                          .exe = who->exe});
    forward->has_logged_mount = true;
}

void socket_forward_log_denials(struct socket_forward *forward, struct violations *violations)
{
    struct socket_denial denial;
    while (recv(forward->channel, &denial, sizeof denial, MSG_DONTWAIT) == sizeof denial) {
        struct attempt attempt = {.op = FILE_CONNECT, .existing = S_IFSOCK};
        text_format(attempt.path, sizeof attempt.path, "%.*s", PATH_MAX - 1, denial.path);
        denial.who.exe[sizeof denial.who.exe - 1] = '\0';
        struct violation violation = {"host-socket", "it is a Unix socket of the host",
                                      "--unix-socket", attempt.path, true};
        if (denial.is_mount)
            log_refused_mount(forward, &violations->log, attempt.path, &denial.who);
        else
            violations_record(violations, &attempt, &violation, &denial.who);
    }
}
