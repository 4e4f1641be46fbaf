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

/* A jail with another SANDY_HOME may see this one's folder, so its namespace is checked too. */
bool transport_peer_is_owner(int fd)
{
    struct ucred peer;
    char path[48];
    struct stat theirs;
    struct stat ours;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid() && text_format(path, sizeof path, "/proc/%d/ns/user", peer.pid) &&
           stat(path, &theirs) == 0 && stat("/proc/self/ns/user", &ours) == 0 &&
           theirs.st_ino == ours.st_ino;
}

bool transport_send(int fd, struct span message)
{
    return fd_send_packet(fd, message.data, message.length, -1);
}

ssize_t transport_receive(int fd, char *message, size_t size)
{
    return recv(fd, message, size, 0);
}
