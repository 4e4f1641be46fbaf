#include "jail/linux/init/socket_address.h"

#include "base/fd.h"
#include "jail/linux/init/socket_files.h"
#include "jail/linux/init/socket_privilege.h"

#include <errno.h>
#include <linux/sockios.h>
#include <sys/syscall.h>
#include <unistd.h>

bool call_address_read(const struct caller *caller, const void *from, int length,
                       struct call_address *address)
{
    *address = (struct call_address){.storage = {0}, .length = (socklen_t)length};
    errno = EINVAL;
    return address->length <= sizeof address->storage &&
           caller_read(caller, from, &address->storage, address->length);
}

/* The kernel rejects every other address of a Unix socket, or disconnects it. */
static bool is_unix_name(const struct call_address *address)
{
    return address->any.sa_family == AF_UNIX && address->length > sizeof(sa_family_t) &&
           address->length <= sizeof address->local;
}

bool call_address_is_path(const struct call_address *address)
{
    return is_unix_name(address) && address->local.sun_path[0];
}

bool call_can_reach_path(const struct caller *caller)
{
    return caller->family == AF_UNIX &&
           (caller->call.notification.data.nr == SYS_connect ||
            (caller->type != SOCK_STREAM && caller->type != SOCK_SEQPACKET));
}

static void report_denial(const struct caller *caller, int file)
{
    char path[PATH_MAX] = "";
    struct sockaddr_un link;
    socket_file_address(file, &link);
    if (readlink(link.sun_path, path, sizeof path - 1) > 0)
        caller_report_denial(caller, path);
}

/* An abstract name is looked up in the socket's own network, and a socket can be handed in. */
static bool is_in_jails_network(int socket)
{
    AUTO_CLOSE int network = socket_privilege_ioctl(socket, SIOCGSKNS);
    errno = EPERM;
    return network >= 0;
}

bool call_address_check(const struct caller *caller, struct call_address *address, int *file)
{
    if (!call_can_reach_path(caller) || !is_unix_name(address))
        return true;
    if (!call_address_is_path(address))
        return is_in_jails_network(caller->socket);
    /* The storage is longer than any such address, so the path ends in a NUL. */
    const char *path = (const char *)&address->storage + offsetof(struct sockaddr_un, sun_path);
    if ((*file = caller_open_path(caller, path)) < 0)
        return false;
    if (socket_files_allow(*file)) {
        address->length = socket_file_address(*file, &address->local);
        return true;
    }
    /* Programs recognise a stale socket file by ECONNREFUSED. */
    bool is_bound = socket_file_is_bound(*file);
    if (is_bound)
        report_denial(caller, *file);
    errno = is_bound ? EACCES : ECONNREFUSED;
    return false;
}
