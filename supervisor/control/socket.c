#include "supervisor/control/socket.h"

#include "base/fd.h"
#include "base/folder.h"
#include "jail/control_transport.h"
#include "supervisor/abort_handler.h"
#include "supervisor/control/saved_status.h"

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
static int open_jails(const struct project *project, bool may_make)
{
    char path[PATH_MAX];
    if (!path_join(path, project->state, "jails") ||
        (may_make && !path_make_folders(path, 0700, &(struct error){0})))
        return -1;
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && flock(folder, LOCK_EX) == 0 ? fd_take(&folder) : -1;
}

static bool address_of(const struct project *project, int folder, const char *name,
                       struct sockaddr_un *address)
{
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    return path_join(path, project->state, "jails") &&
           transport_address(folder, path, name, address);
}

static int connect_in(const struct project *project, int folder, const char *name)
{
    struct sockaddr_un address;
    AUTO_CLOSE int fd = address_of(project, folder, name, &address)
                            ? system_socket(AF_UNIX, transport_socket_type)
                            : -1;
    if (fd >= 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
        connect(fd, (struct sockaddr *)&address, sizeof address) == 0 && fcntl(fd, F_SETFL, 0) == 0)
        return fd_take(&fd);
    if (errno == ECONNREFUSED && unlinkat(folder, name, 0) == 0) {
        saved_status_remove(folder, name);
        errno = ENOENT;
    }
    return -1;
}

int control_connect(const struct project *project, const char *name, struct error *err)
{
    AUTO_CLOSE int folder = open_jails(project, true);
    int fd = folder < 0 ? -1 : connect_in(project, folder, name);
    if (fd < 0 && errno == ENOENT)
        error_set(err, "no jail named %s is running; see `sandy-net ps`", name);
    else if (fd < 0)
        error_set_errno(err, "cannot reach the jail %s", name);
    return fd;
}

int control_listen(const struct project *project, const char *name, struct error *err)
{
    AUTO_CLOSE int folder = open_jails(project, true);
    AUTO_CLOSE int rival = folder < 0 ? -1 : connect_in(project, folder, name);
    if (rival >= 0) {
        error_set(err, "a jail named %s is running already", name);
        return -1;
    }
    struct sockaddr_un address;
    AUTO_CLOSE int fd = folder >= 0 && address_of(project, folder, name, &address)
                            ? system_socket(AF_UNIX, transport_socket_type)
                            : -1;
    bool is_bound = fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
    if (is_bound && fchmodat(folder, name, 0600, 0) == 0 && listen(fd, SOMAXCONN) == 0) {
        abort_handler_set_socket(project->state, name);
        return fd_take(&fd);
    }
    error_set_errno(err, "cannot make the control socket in %s/jails", project->state);
    if (is_bound)
        unlinkat(folder, name, 0);
    return -1;
}

void control_unlink(const struct project *project, const char *name)
{
    abort_handler_set_socket(NULL, NULL);
    AUTO_CLOSE int folder = open_jails(project, false);
    if (folder < 0)
        return;
    saved_status_remove(folder, name);
    unlinkat(folder, name, 0);
}

bool control_list(const struct project *project, struct strings *names)
{
    AUTO_CLOSE int jails = open_jails(project, true);
    AUTO_FOLDER DIR *folder = jails < 0 ? NULL : folder_open(jails, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        if (entry.type == DT_SOCK && !strings_add(names, entry.name))
            return false;
        if (entry.type == DT_REG && entry.name[0] == '.' &&
            faccessat(jails, entry.name + 1, F_OK, 0) < 0 && errno == ENOENT)
            saved_status_remove(jails, entry.name + 1);
    }
    strings_sort(names);
    return folder;
}

bool control_send(int fd, json_t *message)
{
    AUTO_FREE char *text = json_dumps(message, JSON_COMPACT);
    json_decref(message);
    return text && transport_send(fd, span_of(text));
}

json_t *control_receive(int fd)
{
    char text[LONGEST_PACKET]; /* on the heap, each message would move its end twice */
    ssize_t length = transport_receive(fd, text, sizeof text);
    json_t *message = length > 0 ? json_loadb(text, (size_t)length, 0, NULL) : NULL;
    if (length >= 0)
        errno = EPIPE;
    return message;
}
