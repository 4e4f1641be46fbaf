#include "base/system.h"

#include <errno.h>
#include <libproc.h>
#include <limits.h>
#include <mach-o/dyld.h>
#include <stdlib.h>
#include <string.h>
#include <sys/event.h>
#include <sys/socket.h>

/* macOS has no way to do this at once. Nothing is started while other threads run. */
static int closing_on_exec(int fd)
{
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

bool system_pipe(int ends[2])
{
    return pipe(ends) == 0 && closing_on_exec(ends[0]) >= 0 && closing_on_exec(ends[1]) >= 0;
}

bool system_socket_pair(int type, int ends[2])
{
    return socketpair(AF_UNIX, type, 0, ends) == 0 && closing_on_exec(ends[0]) >= 0 &&
           closing_on_exec(ends[1]) >= 0;
}

int system_socket(int family, int type)
{
    return closing_on_exec(socket(family, type, 0));
}

int system_accept(int listener)
{
    return closing_on_exec(accept(listener, NULL, NULL));
}

/* The limit on descriptors can be huge, so only the open ones are visited, a batch at a time. */
void system_close_from(int lowest)
{
    struct proc_fdinfo open_ones[256];
    for (bool closed_one = true; closed_one;) {
        int bytes = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, open_ones, sizeof open_ones);
        if (bytes <= 0)
            abort();
        closed_one = false;
        for (size_t i = 0; i < (size_t)bytes / sizeof *open_ones; i++)
            if (open_ones[i].proc_fd >= lowest)
                closed_one |= close(open_ones[i].proc_fd) == 0;
    }
}

bool system_birth_time(int dir, const char *name, struct timespec *birth)
{
    (void)dir, (void)name, (void)birth;
    errno = ENOTSUP;
    return false;
}

bool system_is_opaque_folder(int fd)
{
    (void)fd;
    return false;
}

bool system_sync_file_system(int fd)
{
    errno = fsync_volume_np(fd, SYNC_VOLUME_WAIT);
    return !errno;
}

bool system_own_path(char *path)
{
    char as_started[PATH_MAX];
    return _NSGetExecutablePath(as_started, &(uint32_t){sizeof as_started}) == 0 &&
           realpath(as_started, path);
}

bool system_own_image(char *path)
{
    return system_own_path(path);
}

bool system_path_of(int fd, char *path)
{
    return fcntl(fd, F_GETPATH, path) == 0;
}

void system_set_process_name(const char *name)
{
    setprogname(name);
}

int system_memory_file(const char *label)
{
    (void)label;
    errno = ENOSYS;
    return -1;
}

int system_watch_open(void)
{
    return kqueue();
}

/* The folder stays open for as long as the process lives. */
void system_watch_add(int watch, const char *folder)
{
    int fd = open(folder, O_EVTONLY | O_SYMLINK | O_CLOEXEC);
    struct kevent change;
    EV_SET(&change, (uintptr_t)fd, EVFILT_VNODE, EV_ADD | EV_CLEAR, NOTE_WRITE, 0, NULL);
    if (fd >= 0 && kevent(watch, &change, 1, NULL, 0, NULL) < 0)
        close(fd);
}

void system_watch_read(int watch, void (*on_name)(void *context, const char *name), void *context)
{
    struct kevent events[16];
    if (kevent(watch, NULL, 0, events, COUNT_OF(events), &(struct timespec){0}) > 0)
        on_name(context, NULL);
}

bool system_peer_user(int fd, uid_t *user)
{
    return getpeereid(fd, user, &(gid_t){0}) == 0;
}

size_t system_unsent(int fd)
{
    int unsent = 0;
    return getsockopt(fd, SOL_SOCKET, SO_NWRITE, &unsent, &(socklen_t){sizeof unsent}) == 0
               ? (size_t)unsent
               : 0;
}

bool system_is_plain_path(const char *path)
{
    (void)path;
    errno = ENOSYS;
    return false;
}

void system_respell(char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        strlcpy(path, real, PATH_MAX);
}
