#include "base/system.h"

#include "base/map.h"

#include <errno.h>
#include <libproc.h>
#include <limits.h>
#include <mach-o/dyld.h>
#include <stdlib.h>
#include <string.h>
#include <sys/event.h>
#include <sys/proc.h>
#include <sys/socket.h>
#include <sys/un.h>

/* macOS has no way to do this at once. Nothing is started while other threads run. */
static int closing_on_exec(int fd)
{
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

void system_move_to_other_processor(pid_t child)
{
    (void)child;
}

void system_share_one_heap(void)
{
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

/* Programs can set more times here than on Linux, and no volume has been tested. */
bool system_change_time_now(int fd, struct timespec *now)
{
    (void)fd, (void)now;
    errno = ENOTSUP;
    return false;
}

bool system_stat_without_times(int dir, const char *name, struct stat *status)
{
    return (*name ? fstatat(dir, name, status, 0) : fstat(dir, status)) == 0;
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

int system_open_in_root(int root, const char *path, int flags)
{
    (void)root, (void)path, (void)flags;
    errno = ENOTSUP;
    return -1;
}

void system_set_process_name(const char *name)
{
    setprogname(name);
}

/* A process here has no capabilities, and is never closed to its user. */
bool system_act_as_new_program(void)
{
    return true;
}

/* Only folders can be. */
bool system_is_mount_point(const char *path)
{
    (void)path;
    return false;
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

/* The id is a descriptor of the folder, which stays open for as long as the process lives. */
int system_watch_add(int watch, const char *folder)
{
    static struct map open_folders;
    struct stat status;
    int fd = open(folder, O_EVTONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -1;
    struct kevent change;
    EV_SET(&change, (uintptr_t)fd, EVFILT_VNODE, EV_ADD | EV_CLEAR, NOTE_WRITE, 0, NULL);
    bool is_examined = fstat(fd, &status) == 0;
    const uint64_t identity[] = {is_examined ? (uint64_t)status.st_dev : 0,
                                 is_examined ? status.st_ino : 0};
    struct span key = {(const char *)identity, sizeof identity};
    const int *known = is_examined ? map_get(&open_folders, key) : NULL;
    int *id = is_examined && !known ? malloc(sizeof *id) : NULL;
    if (id && kevent(watch, &change, 1, NULL, 0, NULL) == 0 && map_add(&open_folders, key, id))
        return *id = fd;
    free(id);
    close(fd);
    errno = ENOMEM;
    return known ? *known : -1;
}

struct span system_watch_read(int watch, char bytes[WATCH_EVENTS_SIZE])
{
    struct kevent events[WATCH_EVENTS_SIZE / sizeof(struct kevent)];
    int count = kevent(watch, NULL, 0, events, COUNT_OF(events), &(struct timespec){0});
    size_t length = (size_t)LARGER(count, 0) * sizeof *events;
    return (struct span){memcpy(bytes, events, length), length};
}

bool system_watch_next(struct span *events, struct watch_event *event)
{
    struct kevent next;
    if (events->length < sizeof next)
        return false;
    memcpy(&next, events->data, sizeof next);
    *event = (struct watch_event){.id = (int)next.ident};
    *events = span_from(*events, sizeof next);
    return true;
}

pid_t system_peer_process(int fd)
{
    pid_t pid;
    return getsockopt(fd, SOL_LOCAL, LOCAL_PEERPID, &pid, &(socklen_t){sizeof pid}) < 0 ? 0 : pid;
}

bool system_process_is_stopped(pid_t pid)
{
    struct proc_bsdshortinfo info;
    return pid > 0 &&
           proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, &info, sizeof info) == (int)sizeof info &&
           info.pbsi_status == SSTOP;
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
