#include "jail/linux/streams/kept_relays.h"

#include "base/fd.h"
#include "jail/linux/streams/standard_streams.h"

#include <string.h>
#include <sys/socket.h>

static int socket_option(int fd, int name)
{
    int value = 0;
    getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

/* Any other can be connected anew, or send to a new address, in the host's network. */
static bool check_socket(int fd, struct error *err)
{
    struct sockaddr_storage peer;
    if (socket_option(fd, SO_DOMAIN) != AF_UNIX)
        return fail(err,
                    "a network socket would lead past the proxy; see --host-port and --publish");
    bool is_tied = socket_option(fd, SO_ACCEPTCONN) ||
                   getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
    return (is_tied && socket_option(fd, SO_TYPE) != SOCK_DGRAM) ||
           fail(err, "that socket could reach others; pass a stream that is connected or listens");
}

/* Whoever owns a file can change its mode and times through any descriptor. */
static bool check_two_way(const struct stat *status, const char *name, struct error *err)
{
    if (status->st_nlink == 0 || text_starts_with(name, "pipe:") ||
        (S_ISCHR(status->st_mode) && status->st_uid != geteuid()))
        return true;
    error_set(err, "%s is open for reading and writing, and the command could change its mode too",
              name);
    return fail_advising(err, "Open it one way, or give %s for it.",
                         S_ISREG(status->st_mode) ? "--write" : "--device");
}

static bool choose_way(struct kept_fd *kept, const struct file_plan *files, struct error *err)
{
    int fd = kept->number;
    int flags = fcntl(fd, F_GETFL);
    struct stat status;
    if (flags < 0 || fstat(fd, &status) < 0 || !system_path_of(fd, kept->path))
        return fail_errno(err, "cannot examine it");
    if (S_ISDIR(status.st_mode) || flags & O_PATH)
        return fail(err, "a folder or a path would lead out of the jail; see --read and --write");
    if (text_starts_with(kept->path, "anon_inode:"))
        return !strcmp(kept->path, "anon_inode:[eventfd]") ||
               fail(err, "%s can act outside the jail", kept->path);
    if (S_ISSOCK(status.st_mode))
        return check_socket(fd, err);
    if (isatty(fd) || stream_is_writable_anyway(fd, files))
        return true;
    bool is_two_way = (flags & O_ACCMODE) == O_RDWR;
    if (stream_is_input_file(fd, &status, kept->path) ||
        stream_is_memory_device(&status, kept->path) ||
        (is_two_way && S_ISFIFO(status.st_mode) && status.st_nlink && kept->path[0] == '/'))
        kept->way = KEPT_REOPENED;
    else if (!is_two_way)
        kept->way = KEPT_PIPED;
    else
        return system_path_of(fd, kept->path) && check_two_way(&status, kept->path, err);
    return true;
}

static bool prepare(struct kept_relays *kept, int fd, const struct file_plan *files,
                    struct error *err)
{
    struct kept_fd *each = array_grow(kept->fds.each, kept->fds.count, sizeof *each);
    if (!each)
        return fail_memory(err);
    kept->fds.each = each;
    struct stream_relay *relay = &kept->relays[kept->fds.count];
    each += kept->fds.count++;
    *relay = STREAM_RELAY_UNUSED;
    *each = (struct kept_fd){.number = fd, .way = KEPT_AS_IS, .sent = fd, .reopened = -1};
    kept->has_terminal |= isatty(fd);
    if (!choose_way(each, files, err))
        return false;
    if (each->way != KEPT_PIPED)
        return true;
    each->sent = -1;
    return stream_relay_prepare(relay, fd, (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY,
                                &each->sent) ||
           fail_errno(err, "cannot make a pipe for it");
}

bool kept_relays_prepare(struct kept_relays *kept, const struct plan *plan, struct error *err)
{
    for (size_t i = 0; i < plan->kept_count; i++)
        if (!prepare(kept, plan->kept_fds[i], &plan->files, err))
            return fail_within(err, "--keep-fd %d", plan->kept_fds[i]);
    return true;
}

bool kept_relays_start(struct kept_relays *kept, struct error *err)
{
    for (size_t i = 0; i < kept->fds.count; i++) {
        struct kept_fd *each = &kept->fds.each[i];
        fd_close(&each->sent); /* so that its other end sees when the workload has closed it */
        if (each->way == KEPT_PIPED && !stream_relay_start(&kept->relays[i]))
            return fail_errno(err, "cannot start relaying descriptor %d", each->number);
    }
    return true;
}

bool kept_relays_finish(struct kept_relays *kept)
{
    bool is_complete = true;
    for (size_t i = 0; i < kept->fds.count; i++) {
        struct stream_relay *relay = &kept->relays[i];
        fd_close(&kept->fds.each[i].sent);
        int error = stream_relay_finish(relay);
        if (error)
            notice("cannot %s descriptor %d: %s", relay->is_input ? "read" : "write", relay->outer,
                   strerror(error));
        is_complete &= !error;
    }
    free(kept->fds.each);
    kept->fds = (struct kept_fds){0};
    return is_complete;
}
