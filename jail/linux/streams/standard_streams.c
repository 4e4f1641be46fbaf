#include "jail/linux/streams/standard_streams.h"

#include "base/closed_streams.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_connected_unix_stream(int fd)
{
    struct sockaddr_storage peer = {0};
    int type = 0;
    return getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.ss_family == AF_UNIX &&
           getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
           type == SOCK_STREAM;
}

static const char *memory_device_path(const struct stat *status)
{
    static const char *const by_minor[] = {
        [3] = "/dev/null",   [5] = "/dev/zero",    [7] = "/dev/full",
        [8] = "/dev/random", [9] = "/dev/urandom",
    };
    bool known = S_ISCHR(status->st_mode) && major(status->st_rdev) == 1 &&
                 minor(status->st_rdev) < COUNT_OF(by_minor);
    return known ? by_minor[minor(status->st_rdev)] : NULL;
}

bool stream_is_memory_device(const struct stat *status, char *path)
{
    const char *device = memory_device_path(status);
    return device && text_format(path, PATH_MAX, "%s", device);
}

static bool find_file(int fd, const struct stat *status, char *path)
{
    char link[32];
    text_format(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = S_ISREG(status->st_mode) ? readlink(link, path, PATH_MAX - 1) : 0;
    path[LARGER(length, 0)] = '\0';
    struct stat named;
    return length > 0 && stat(path, &named) == 0 && is_same_file(status, &named);
}

bool stream_is_input_file(int fd, const struct stat *status, char *path)
{
    return S_ISREG(status->st_mode) && find_file(fd, status, path) &&
           (status->st_uid == geteuid() || status->st_mode & S_IROTH) && access(path, R_OK) == 0 &&
           (fcntl(fd, F_GETFL) & (O_ACCMODE | O_PATH)) == O_RDONLY;
}

static bool prepare_stream(struct standard_streams *streams, int fd, const struct stat *all,
                           struct error *err)
{
    struct stream_plan *stream = &streams->each[fd];
    const char *device = memory_device_path(&all[fd]);
    if (S_ISDIR(all[fd].st_mode))
        return fail(err, "%s is a folder, which would lead out of the jail", stream_name(fd));
    if (device && closed_streams_has(fd)) { /* --detach gives it a file */
        stream->way = STREAM_CLOSED;
    } else if (device && streams->can_reopen) {
        stream->way = STREAM_DEVICE;
        text_format(stream->path, sizeof stream->path, "%s", device);
    } else if (isatty(fd) || is_connected_unix_stream(fd)) {
        stream->way = STREAM_AS_IS;
    } else if (fd == STDIN_FILENO && streams->can_reopen &&
               stream_is_input_file(fd, &all[fd], stream->path)) {
        stream->way = STREAM_INPUT_FILE;
    } else if (fd == STDERR_FILENO && is_same_file(&all[fd], &all[STDOUT_FILENO]) &&
               streams->each[STDOUT_FILENO].way == STREAM_PIPED) {
        stream->way = STREAM_LIKE_STDOUT;
    } else {
        stream->way = STREAM_PIPED;
        if (!stream_relay_prepare(&streams->relays[fd], fd, fd == STDIN_FILENO, &stream->jail_fd))
            return fail_errno(err, "cannot make a pipe for %s", stream_name(fd));
    }
    return true;
}

bool streams_prepare(struct standard_streams *streams, bool can_reopen, struct error *err)
{
    streams->can_reopen = can_reopen;
    struct stat all[STANDARD_STREAMS];
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        streams->each[fd].way = STREAM_AS_IS;
        streams->each[fd].jail_fd = -1;
        streams->relays[fd] = STREAM_RELAY_UNUSED;
    }
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        if (fstat(fd, &all[fd]) < 0)
            return fail_errno(err, "cannot examine %s", stream_name(fd));
        if (!prepare_stream(streams, fd, all, err))
            return false;
    }
    return true;
}

bool stream_is_writable_anyway(int fd, const struct file_plan *files)
{
    struct stat status;
    char path[PATH_MAX];
    if (fstat(fd, &status) < 0 || !find_file(fd, &status, path))
        return false;
    const struct view_entry *holder = view_at(&files->view, path);
    return holder->kind == VIEW_WRITE && !holder->content.length &&
           !protection_covering(&files->protection, path);
}

void streams_hand_over_files(struct standard_streams *streams, const struct file_plan *files)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        struct stream_plan *stream = &streams->each[fd];
        if (!stream_is_writable_anyway(fd, files))
            continue;
        stream_relay_close(&streams->relays[fd]);
        fd_close(&stream->jail_fd);
        stream->way = STREAM_AS_IS;
    }
}

bool streams_start(struct standard_streams *streams, struct error *err)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        struct stream_plan *stream = &streams->each[fd];
        fd_close(&stream->jail_fd);
        if (stream->way == STREAM_AS_IS && is_connected_unix_stream(fd))
            stream_release(fd);
        if (stream->way == STREAM_PIPED && !stream_relay_start(&streams->relays[fd]))
            return fail_errno(err, "cannot start relaying %s", stream_name(fd));
    }
    return true;
}

bool streams_finish(struct standard_streams *streams)
{
    bool complete = true;
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        fd_close(&streams->each[fd].jail_fd);
        int error = stream_relay_finish(&streams->relays[fd]);
        if (error)
            notice("cannot %s %s: %s", fd ? "write" : "read", stream_name(fd), strerror(error));
        complete &= !error;
    }
    return complete;
}
