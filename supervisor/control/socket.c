#include "supervisor/control/socket.h"

#include "base/fd.h"
#include "base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    LONGEST_PACKET = 128 * 1024
};

/* Locked, so that nobody takes a socket for dead between its bind and its listen. */
static int open_jails(const struct project *project)
{
    char path[PATH_MAX];
    if (!path_join(path, project->state, "jails") ||
        !path_make_folders(path, 0700, &(struct error){0}))
        return -1;
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && flock(folder, LOCK_EX) == 0 ? fd_take(&folder) : -1;
}

/* By descriptor, because a socket's path may have only 107 bytes. */
static struct sockaddr_un address_in(int folder, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    text_format(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, name);
    return address;
}

static int connect_in(int folder, const char *name)
{
    struct sockaddr_un address = address_in(folder, name);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
        fcntl(fd, F_SETFL, 0) == 0)
        return fd_take(&fd);
    if (errno == ECONNREFUSED && unlinkat(folder, name, 0) == 0)
        errno = ENOENT;
    return -1;
}

int control_connect(const struct project *project, const char *name, struct error *err)
{
    AUTO_CLOSE int folder = open_jails(project);
    int fd = folder < 0 ? -1 : connect_in(folder, name);
    if (fd < 0 && errno == ENOENT)
        error_set(err, "no jail named %s is running; see `sandy-net ps`", name);
    else if (fd < 0)
        error_set_errno(err, "cannot reach the jail %s", name);
    return fd;
}

int control_listen(const struct project *project, const char *name, struct error *err)
{
    AUTO_CLOSE int folder = open_jails(project);
    AUTO_CLOSE int rival = folder < 0 ? -1 : connect_in(folder, name);
    if (rival >= 0) {
        error_set(err, "a jail named %s is running already", name);
        return -1;
    }
    struct sockaddr_un address = address_in(folder, name);
    AUTO_CLOSE int fd = folder < 0 ? -1 : socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
        fchmodat(folder, name, 0600, 0) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd_take(&fd);
    error_set_errno(err, "cannot make the control socket in %s/jails", project->state);
    return -1;
}

void control_unlink(const struct project *project, const char *name)
{
    AUTO_CLOSE int folder = open_jails(project);
    if (folder >= 0)
        unlinkat(folder, name, 0);
}

bool control_list(const struct project *project, struct strings *names)
{
    AUTO_CLOSE int jails = open_jails(project);
    AUTO_FOLDER DIR *folder = jails < 0 ? NULL : folder_open(jails, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (entry.type == DT_SOCK && !strings_add(names, entry.name))
            return false;
    strings_sort(names);
    return folder;
}

/* A jail with another SANDY_HOME may see this one's folder, so its namespace is checked too. */
bool control_peer_is_owner(int fd)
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

bool control_send(int fd, json_t *message)
{
    AUTO_FREE char *text = json_dumps(message, JSON_COMPACT);
    json_decref(message);
    return text && fd_send_packet(fd, text, strlen(text), -1);
}

json_t *control_receive(int fd)
{
    AUTO_FREE char *text = malloc(LONGEST_PACKET);
    ssize_t length = text ? recv(fd, text, LONGEST_PACKET, 0) : -1;
    json_t *message = length > 0 ? json_loadb(text, (size_t)length, 0, NULL) : NULL;
    if (length >= 0)
        errno = EPIPE;
    return message;
}
