#include "jail/linux/init/handles.h"

#include "base/fd.h"
#include "jail/delegation_socket.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/init/queries.h"
#include "jail/linux/init/socket_guard.h"

#include <errno.h>
#include <string.h>

bool handles_give(int channel, enum jail_handle handle, int fd)
{
    AUTO_CLOSE int owned = fd;
    return owned >= 0 && channel_send(channel, MESSAGE_HANDLE, (int)handle, owned);
}

bool handles_connect(int channel, enum jail_handle handle, int *own_end)
{
    int ends[2];
    if (!system_socket_pair(SOCK_SEQPACKET, ends))
        return false;
    *own_end = ends[0];
    return handles_give(channel, handle, ends[1]);
}

bool handles_give_views(struct init_plan *plan, int channel, struct error *err)
{
    if (!plan->narrowed.count)
        plan->jail_processes = open("/proc", O_PATH | O_CLOEXEC);
    int queries = queries_start(plan->jail_processes, err);
    return queries >= 0 && ((handles_give(channel, HANDLE_QUERIES, queries) &&
                             handles_give(channel, HANDLE_ROOT, open("/", O_PATH | O_CLOEXEC))) ||
                            fail_errno(err, "cannot connect the jail to its supervisor"));
}

/* Landlock lets a process reach only abstract sockets that were made under its own rules. */
static bool give_delegation_socket(int channel, struct error *err)
{
    struct sockaddr_un address;
    socklen_t length = delegation_address(&address);
    AUTO_CLOSE int fd = system_socket(AF_UNIX, SOCK_SEQPACKET);
    return (fd >= 0 && bind(fd, (struct sockaddr *)&address, length) == 0 &&
            listen(fd, SOMAXCONN) == 0 && handles_give(channel, HANDLE_DELEGATION, fd_take(&fd))) ||
           fail_errno(err, "cannot make the socket for --delegate");
}

/*
 * A process can have only one listener, and WSL2 or an outer jail may hold it. Init keeps this one
 * open to the end, or the workload could make its own and let any reported call through.
 */
static bool report_writes(const struct init_plan *plan, int channel, struct error *err)
{
    errno = plan->settings.notification_error;
    int listener = errno ? -1 : confine_report_calls(false);
    /* A shortage passes, and an inner jail would then get a listener that nobody hears. */
    if (listener >= 0 || errno == ENOMEM || errno == EMFILE || errno == ENFILE)
        return (listener >= 0 && channel_send(channel, MESSAGE_HANDLE, HANDLE_WRITES, listener)) ||
               fail_errno(err, "cannot watch the jail's writes");
    if (plan->settings.needs_notification)
        return fail_errno(err, "without namespaces, only seccomp notification can protect files");
    if (plan->commands.count || plan->narrowed.commands.count)
        return fail_errno(err, "--%s-command is not available without seccomp notification",
                          plan->programs.count ? "allow" : "deny");
    if (!plan->narrowed.count)
        notice(
            "seccomp notification is not available (%s)\n  Files stay protected, but attempts are "
            "not logged, held files are locked, and a new file\n  with a protected name is moved "
            "aside instead of refused.",
            strerror(errno));
    return confine_forbid_namespaces() || fail_errno(err, "cannot load the seccomp filter");
}

/* A command's own limits on files are refused and explained as in any jail. */
static enum reported_files choose_reported_files(const struct init_plan *plan)
{
    if (plan->settings.is_unwatched && !narrowed_limits_files(&plan->narrowed))
        return REPORT_NO_FILES;
    return plan->settings.records_reads ? REPORT_READS_AND_WRITES : REPORT_WRITES;
}

bool handles_confine(const struct init_plan *plan, int channel, struct error *err)
{
    const struct init_settings *settings = &plan->settings;
    confine_choose_reported_files(choose_reported_files(plan));
    if (!confine_self(&plan->view, settings->has_terminal, settings->allows_namespaces, err) ||
        !program_barrier_enforce(&plan->programs, err) ||
        (settings->delegates && !give_delegation_socket(channel, err)))
        return false;
    if (!settings->guards_sockets)
        return confine_drop_capabilities(err) && report_writes(plan, channel, err);
    return socket_guard_prepare(&plan->view, channel, err) && confine_drop_capabilities(err) &&
           socket_guard_start(err);
}
