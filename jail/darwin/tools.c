#include "jail/darwin/tools.h"

#include <libproc.h>

enum {
    MOST_PROCESSES = 512,
    MOST_DESCRIPTORS = 1024,
};

const char sandbox_tool[] = "/usr/bin/sandbox-exec";
const char log_tool[] = "/usr/bin/log";

static bool holds(pid_t pid, const struct client_socket *socket)
{
    static struct proc_fdinfo descriptors[MOST_DESCRIPTORS];
    int bytes = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, descriptors, sizeof descriptors);
    for (size_t i = 0; bytes > 0 && i < (size_t)bytes / sizeof *descriptors; i++) {
        struct socket_fdinfo info;
        const struct in_sockinfo *ends = &info.psi.soi_proto.pri_tcp.tcpsi_ini;
        if (descriptors[i].proc_fdtype == PROX_FDTYPE_SOCKET &&
            proc_pidfdinfo(pid, descriptors[i].proc_fd, PROC_PIDFDSOCKETINFO, &info, sizeof info) ==
                sizeof info &&
            info.psi.soi_kind == SOCKINFO_TCP &&
            (uint16_t)ends->insi_lport == socket->from.v4.sin_port &&
            (uint16_t)ends->insi_fport == socket->to.v4.sin_port)
            return true;
    }
    return false;
}

bool tools_find_owner(pid_t group, const struct client_socket *socket, struct process *found)
{
    pid_t members[MOST_PROCESSES];
    int bytes = proc_listpids(PROC_PGRP_ONLY, (uint32_t)group, members, sizeof members);
    for (size_t i = 0; bytes > 0 && i < (size_t)bytes / sizeof *members; i++) {
        if (members[i] > 0 && holds(members[i], socket)) {
            found->pid = (unsigned)members[i];
            return proc_pidpath(members[i], found->exe, sizeof found->exe) > 0;
        }
    }
    return false;
}
