#include "jail/linux/socket_forward.h"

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
    call.process = (pid_t)thread_status_number(&status, "NStgid:", 10);
    call.thread = (pid_t)thread_status_number(&status, "NSpid:", 10);
    call.is_alone =
        !forward->has_shared_descriptors && thread_status_number(&status, "Threads:", 10) == 1;
    return send(forward->channel, &call, sizeof call, MSG_NOSIGNAL) == sizeof call;
}

bool socket_forward_call(struct socket_forward *forward, int listener,
                         const struct seccomp_notif *notification)
{
    /* The filter reports only a clone that shares its descriptors with another process. */
    if (notification->data.nr == SYS_clone) {
        forward->has_shared_descriptors = true;
        notified_call_continue(listener, notification->id);
        return true;
    }
    if (!is_socket_call(notification->data.nr))
        return false;
    if (!send_to_init(forward, notification))
        notified_call_answer(listener, notification->id, -ENOBUFS);
    return true;
}

void socket_forward_log_denials(const struct socket_forward *forward, struct violations *violations)
{
    struct socket_denial denial;
    while (recv(forward->channel, &denial, sizeof denial, MSG_DONTWAIT) == sizeof denial) {
        struct attempt attempt = {.op = FILE_CONNECT, .existing = S_IFSOCK};
        text_format(attempt.path, sizeof attempt.path, "%.*s", PATH_MAX - 1, denial.path);
        denial.who.exe[sizeof denial.who.exe - 1] = '\0';
        struct violation violation = {"host-socket", "it is a Unix socket of the host",
                                      "--unix-socket", attempt.path, true};
        violations_record(violations, &attempt, &violation, &denial.who);
    }
}
