#include "jail/linux/init/streams.h"

#include "base/fd.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *stream_name(int fd)
{
    static const char *const names[] = {"standard input", "standard output", "standard error"};
    return names[fd];
}

static int reopen(int mount, int original)
{
    struct stat given;
    struct stat found;
    if (mount < 0 || fstat(original, &given) < 0 || fstat(mount, &found) < 0)
        return -1;
    errno = ESTALE;
    if (!S_ISCHR(given.st_mode) && (given.st_dev != found.st_dev || given.st_ino != found.st_ino))
        return -1;
    char link[32];
    text_format(link, sizeof link, "/proc/self/fd/%d", mount);
    AUTO_CLOSE int fd = open(link, (fcntl(original, F_GETFL) & O_ACCMODE) | O_CLOEXEC);
    off_t offset = lseek(original, 0, SEEK_CUR);
    return fd >= 0 && (offset <= 0 || lseek(fd, offset, SEEK_SET) >= 0) ? fd_take(&fd) : -1;
}

int stream_reopen(const char *path, int original)
{
    return reopen(mount_clone_path(AT_FDCWD, path, MOUNT_READ_ONLY | MOUNT_WITH_DEVICES), original);
}

/*
 * Closing a mount that is attached nowhere waits for every processor, which can take milliseconds.
 * So it stays open until init ends, and streams on one device share it.
 */
static int reopen_read_only(const struct stream_plan *streams, int fd)
{
    for (int earlier = 0; earlier < fd; earlier++)
        if (streams[earlier].way == STREAM_DEVICE &&
            !strcmp(streams[earlier].path, streams[fd].path))
            return reopen(streams[earlier].jail_fd, fd);
    return stream_reopen(streams[fd].path, fd);
}

bool streams_reopen(struct stream_plan *streams, struct error *err)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        struct stream_plan *stream = &streams[fd];
        bool by_name = stream->way == STREAM_DEVICE || stream->way == STREAM_INPUT_FILE;
        if (by_name && (stream->jail_fd = reopen_read_only(streams, fd)) < 0)
            return fail_errno(err, "cannot give the jail %s as its %s", stream->path,
                              stream_name(fd));
    }
    return true;
}

int streams_jail_end(const struct stream_plan *streams, int fd)
{
    const struct stream_plan *stream =
        &streams[streams[fd].way == STREAM_LIKE_STDOUT ? STDOUT_FILENO : fd];
    return stream->way == STREAM_AS_IS || stream->way == STREAM_CLOSED ? fd : stream->jail_fd;
}

bool streams_install(const struct stream_plan *streams)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        if (dup2(streams_jail_end(streams, fd), fd) < 0)
            return false;
    /* Not before exec, so that no other descriptor takes the number. */
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        if (streams[fd].way == STREAM_CLOSED && fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
            return false;
    return true;
}

void streams_leave_to_workload(struct stream_plan *streams)
{
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        if (streams[fd].way == STREAM_PIPED)
            fd_close(&streams[fd].jail_fd);
    if (streams[STDIN_FILENO].way != STREAM_INPUT_FILE)
        dup2(STDERR_FILENO, STDIN_FILENO);
    close(STDOUT_FILENO);
}

void streams_return_offset(const struct stream_plan *streams)
{
    const struct stream_plan *input = &streams[STDIN_FILENO];
    if (input->way == STREAM_INPUT_FILE)
        lseek(STDIN_FILENO, lseek(input->jail_fd, 0, SEEK_CUR), SEEK_SET);
}
