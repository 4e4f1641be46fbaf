/* One packet a message. */
#include "jail/control_transport.h"

#include "base/fd.h"

#include <sys/socket.h>

const int transport_socket_type = SOCK_SEQPACKET;

/* By descriptor, because a socket's path may have only 107 bytes. */
bool transport_address(int folder, const char *folder_path, const char *name,
                       struct sockaddr_un *address)
{
    (void)folder_path;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return text_format(address->sun_path, sizeof address->sun_path, "/proc/self/fd/%d/%s", folder,
                       name);
}

/* What tells a process in a jail from this one, and can be read without the right to trace it. */
struct namespaces {
    struct buffer id_map;
    size_t pid_depth;
};

static bool read_namespaces(pid_t pid, struct namespaces *found)
{
    char path[48];
    AUTO_BUFFER struct buffer status = {0};
    struct span line;
    struct span word;
    if (!text_format(path, sizeof path, "/proc/%d/uid_map", pid) ||
        !file_read(AT_FDCWD, path, &found->id_map) ||
        !text_format(path, sizeof path, "/proc/%d/status", pid) ||
        !file_read(AT_FDCWD, path, &status))
        return false;
    for (struct span rest = buffer_span(&status); span_next_word(&rest, "\n", &line);)
        if (span_starts_nocase(line, "NSpid:"))
            while (span_next_word(&line, "\t", &word))
                found->pid_depth++;
    buffer_add_u8(&found->id_map, '\0');
    return found->pid_depth && !found->id_map.failed;
}

/*
 * A jail with another SANDY_HOME may see this one's folder. Every jail maps one id, and has a pid
 * namespace, which decides where this process has such a map too.
 */
static bool is_outside_every_jail(pid_t pid)
{
    struct namespaces theirs = {0};
    struct namespaces ours = {0};
    bool is_outside =
        read_namespaces(pid, &theirs) && read_namespaces(getpid(), &ours) &&
        span_equals(span_of(buffer_bytes(&theirs.id_map)), buffer_bytes(&ours.id_map)) &&
        (theirs.pid_depth == ours.pid_depth || !text_ends_with(buffer_bytes(&ours.id_map), " 1\n"));
    buffer_clear(&theirs.id_map);
    buffer_clear(&ours.id_map);
    return is_outside;
}

bool transport_peer_is_owner(int fd)
{
    struct ucred peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid() && is_outside_every_jail(peer.pid);
}

bool transport_send(int fd, struct span message)
{
    return fd_send_packet(fd, message.data, message.length, -1);
}

ssize_t transport_receive(int fd, char *message, size_t size)
{
    return recv(fd, message, size, 0);
}
