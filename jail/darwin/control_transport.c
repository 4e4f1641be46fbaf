/* One line a message, since macOS has no packet sockets. Each side waits for the other's answer. */
#include "jail/control_transport.h"

#include "base/fd.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    TIMEOUT_MS = 1000 /* for the rest of a message that has begun */
};

const int transport_socket_type = SOCK_STREAM;

bool transport_address(int folder, const char *folder_path, const char *name,
                       struct sockaddr_un *address)
{
    (void)folder;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return text_format(address->sun_path, sizeof address->sun_path, "%s/%s", folder_path, name);
}

/* Seatbelt lets no jail connect here. */
bool transport_peer_is_owner(int fd)
{
    uid_t user;
    return system_peer_user(fd, &user) && user == geteuid();
}

static bool becomes_ready(int fd, short event)
{
    return poll(&(struct pollfd){.fd = fd, .events = event}, 1, TIMEOUT_MS) > 0;
}

static bool send_all(int fd, struct span bytes)
{
    while (bytes.length && becomes_ready(fd, POLLOUT)) {
        ssize_t length = send(fd, bytes.data, bytes.length, MSG_NOSIGNAL);
        if (length < 0 && errno != EAGAIN && errno != EINTR)
            break;
        bytes = span_from(bytes, length > 0 ? (size_t)length : 0);
    }
    return !bytes.length;
}

bool transport_send(int fd, struct span message)
{
    return send_all(fd, message) && send_all(fd, span_of("\n"));
}

ssize_t transport_receive(int fd, char *message, size_t size)
{
    ssize_t length = recv(fd, message, size, 0);
    while (length > 0 && message[length - 1] != '\n') {
        ssize_t more =
            becomes_ready(fd, POLLIN) ? recv(fd, message + length, size - (size_t)length, 0) : 0;
        length = more > 0 ? length + more : 0;
    }
    return length;
}
