#include "jail/linux/standard_streams.h"

#include "base/fd.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static const char *const stream_names[] = {"standard input", "standard output", "standard error"};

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

static bool find_input_file(const struct stat *status, char *path)
{
    ssize_t length = readlink("/proc/self/fd/0", path, PATH_MAX - 1);
    path[LARGER(length, 0)] = '\0';
    struct stat named;
    return S_ISREG(status->st_mode) && stat(path, &named) == 0 && is_same_file(status, &named) &&
           (named.st_uid == geteuid() || named.st_mode & S_IROTH) && access(path, R_OK) == 0 &&
           (fcntl(STDIN_FILENO, F_GETFL) & (O_ACCMODE | O_PATH)) == O_RDONLY;
}

static bool prepare_stream(struct standard_streams *streams, int fd, const struct stat *all,
                           struct error *err)
{
    struct standard_stream *stream = &streams->each[fd];
    const char *device = memory_device_path(&all[fd]);
    if (S_ISDIR(all[fd].st_mode))
        return fail(err, "%s is a folder, which would lead out of the jail", stream_names[fd]);
    if (device && streams->can_reopen) {
        stream->way = STREAM_DEVICE;
        text_format(stream->path, sizeof stream->path, "%s", device);
    } else if (isatty(fd) || is_connected_unix_stream(fd)) {
        stream->way = STREAM_AS_IS;
    } else if (fd == STDIN_FILENO && streams->can_reopen &&
               find_input_file(&all[fd], stream->path)) {
        stream->way = STREAM_INPUT_FILE;
    } else if (fd == STDERR_FILENO && is_same_file(&all[fd], &all[STDOUT_FILENO])) {
        stream->way = STREAM_LIKE_STDOUT;
    } else {
        stream->way = STREAM_PIPED;
        if (!stream_relay_prepare(&stream->relay, fd, &stream->jail_fd))
            return fail_errno(err, "cannot make a pipe for %s", stream_names[fd]);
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
        streams->each[fd].relay = STREAM_RELAY_UNUSED;
    }
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        if (fstat(fd, &all[fd]) < 0)
            return fail_errno(err, "cannot examine %s", stream_names[fd]);
        if (!prepare_stream(streams, fd, all, err))
            return false;
    }
    return true;
}

static int reopen_read_only(const char *path, int original)
{
    AUTO_CLOSE int mount = mount_clone_path(AT_FDCWD, path, MOUNT_READ_ONLY | MOUNT_WITH_DEVICES);
    struct stat given;
    struct stat found;
    if (mount < 0 || fstat(original, &given) < 0 || fstat(mount, &found) < 0)
        return -1;
    errno = ESTALE;
    if (S_ISREG(given.st_mode) && !is_same_file(&given, &found))
        return -1;
    char link[32];
    text_format(link, sizeof link, "/proc/self/fd/%d", mount);
    AUTO_CLOSE int fd = open(link, (fcntl(original, F_GETFL) & O_ACCMODE) | O_CLOEXEC);
    off_t offset = lseek(original, 0, SEEK_CUR);
    return fd >= 0 && (offset <= 0 || lseek(fd, offset, SEEK_SET) >= 0) ? fd_take(&fd) : -1;
}

bool streams_reopen(struct standard_streams *streams, struct error *err)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        struct standard_stream *stream = &streams->each[fd];
        /* With the supervisor's end open in here too, a pipe would never see that close. */
        stream_relay_close(&stream->relay);
        bool by_name = stream->way == STREAM_DEVICE || stream->way == STREAM_INPUT_FILE;
        if (by_name && (stream->jail_fd = reopen_read_only(stream->path, fd)) < 0)
            return fail_errno(err, "cannot give the jail %s as its %s", stream->path,
                              stream_names[fd]);
    }
    return true;
}

int streams_jail_end(const struct standard_streams *streams, int fd)
{
    const struct standard_stream *stream =
        &streams->each[streams->each[fd].way == STREAM_LIKE_STDOUT ? STDOUT_FILENO : fd];
    return stream->way == STREAM_AS_IS ? fd : stream->jail_fd;
}

bool streams_install(const struct standard_streams *streams)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        if (dup2(streams_jail_end(streams, fd), fd) < 0)
            return false;
    return true;
}

void streams_leave_to_workload(struct standard_streams *streams)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        if (streams->each[fd].way == STREAM_PIPED)
            fd_close(&streams->each[fd].jail_fd);
    close(STDOUT_FILENO);
}

void streams_return_offset(const struct standard_streams *streams)
{
    const struct standard_stream *input = &streams->each[STDIN_FILENO];
    if (input->way == STREAM_INPUT_FILE)
        lseek(STDIN_FILENO, lseek(input->jail_fd, 0, SEEK_CUR), SEEK_SET);
}

bool streams_start(struct standard_streams *streams, struct error *err)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        struct standard_stream *stream = &streams->each[fd];
        fd_close(&stream->jail_fd);
        if (stream->way == STREAM_PIPED && !stream_relay_start(&stream->relay))
            return fail_errno(err, "cannot start relaying %s", stream_names[fd]);
    }
    return true;
}

bool streams_finish(struct standard_streams *streams)
{
    bool complete = true;
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        fd_close(&streams->each[fd].jail_fd);
        int error = stream_relay_finish(&streams->each[fd].relay);
        if (error)
            notice("cannot %s %s: %s", fd ? "write" : "read", stream_names[fd], strerror(error));
        complete &= !error;
    }
    return complete;
}
