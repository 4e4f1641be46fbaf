#include "base/system.h"

#include "base/checked_stat.h"
#include "base/fd.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <linux/sockios.h>
#include <malloc.h>
#include <sched.h>
#include <stdalign.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <time.h>

void system_share_one_heap(void)
{
    mallopt(M_ARENA_MAX, 1);
}

void system_move_to_other_processor(pid_t child)
{
    cpu_set_t allowed;
    int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) < 0 || CPU_COUNT(&allowed) < 2)
        return;
    cpu_set_t others = allowed;
    CPU_CLR((size_t)own, &others);
    if (sched_setaffinity(child, sizeof others, &others) == 0)
        sched_setaffinity(child, sizeof allowed, &allowed);
}

bool system_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC) == 0;
}

bool system_socket_pair(int type, int ends[2])
{
    return socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) == 0;
}

int system_socket(int family, int type)
{
    return socket(family, type | SOCK_CLOEXEC, 0);
}

int system_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}

void system_close_from(int lowest)
{
    closefrom(lowest);
}

bool system_birth_time(int dir, const char *name, struct timespec *birth)
{
    struct statx status;
    if (!checked_note(statx(dir, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BTIME, &status) ==
                      0) ||
        !(status.stx_mask & STATX_BTIME))
        return false;
    *birth = (struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec};
    return true;
}

bool system_change_time_now(int fd, struct timespec *now)
{
    static const uint32_t known[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     TMPFS_MAGIC};
    struct statfs volume;
    if (fstatfs(fd, &volume) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if ((uint32_t)volume.f_type == known[i])
            return clock_gettime(CLOCK_REALTIME_COARSE, now) == 0;
    errno = ENOTSUP;
    return false;
}

bool system_stat_without_times(int dir, const char *name, struct stat *status)
{
    struct statx found;
    if (statx(dir, name, AT_EMPTY_PATH, STATX_INO | STATX_SIZE, &found) < 0)
        return false;
    *status = (struct stat){.st_dev = makedev(found.stx_dev_major, found.stx_dev_minor),
                            .st_ino = found.stx_ino,
                            .st_size = (off_t)found.stx_size};
    return true;
}

bool system_is_opaque_folder(int fd)
{
    char mark = 0;
    ssize_t length = fgetxattr(fd, "user.overlay.opaque", &mark, 1);
    checked_note(length >= 0 || (errno != ENOMEM && errno != EIO));
    return length == 1 && mark == 'y';
}

bool system_sync_file_system(int fd)
{
    return syncfs(fd) == 0;
}

bool system_own_path(char *path)
{
    return realpath("/proc/self/exe", path);
}

bool system_own_image(char *path)
{
    return text_format(path, PATH_MAX, "/proc/self/exe");
}

bool system_path_of(int fd, char *path)
{
    char link[32];
    text_format(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[LARGER(length, 0)] = '\0';
    return length > 0;
}

int system_open_in_root(int root, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC),
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    long fd = -1;
    errno =
        EAGAIN; /* for a path with "..", whenever anything on the machine is renamed meanwhile */
    for (int tries = 0; fd < 0 && errno == EAGAIN && tries < 64; tries++)
        fd = syscall(SYS_openat2, root, path, &how, sizeof how);
    return (int)fd;
}

void system_set_process_name(const char *name)
{
    prctl(PR_SET_NAME, name);
}

bool system_act_as_new_program(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capset, &header, none) == 0 && prctl(PR_SET_DUMPABLE, 1UL) == 0;
}

bool system_is_mount_point(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, 0, &status) == 0 &&
           (status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

/* A jail with --allow-command has no memfd_create, and sandy-net runs there for --delegate. */
int system_memory_file(const char *label)
{
    int fd = memfd_create(label, MFD_CLOEXEC);
    return fd < 0 && errno == ENOSYS ? open("/dev/shm", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : fd;
}

int system_watch_open(void)
{
    return inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
}

int system_watch_add(int watch, const char *folder)
{
    return inotify_add_watch(watch, folder, IN_CREATE | IN_MOVED_TO | IN_DONT_FOLLOW | IN_ONLYDIR);
}

struct span system_watch_read(int watch, char bytes[WATCH_EVENTS_SIZE])
{
    ssize_t length = read(watch, bytes, WATCH_EVENTS_SIZE);
    return (struct span){bytes, (size_t)LARGER(length, 0)};
}

bool system_watch_next(struct span *events, struct watch_event *event)
{
    struct inotify_event head;
    if (events->length < sizeof head)
        return false;
    memcpy(&head, events->data, sizeof head);
    *event = (struct watch_event){head.wd, head.len ? events->data + sizeof head : NULL,
                                  head.mask & IN_IGNORED};
    *events = span_from(*events, sizeof head + head.len);
    return true;
}

pid_t system_peer_process(int fd)
{
    struct ucred peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ? 0
                                                                                         : peer.pid;
}

/* The state follows the program's name, which is in brackets and may hold some itself. */
bool system_process_is_stopped(pid_t pid)
{
    char text[128];
    text_format(text, sizeof text, "/proc/%d/stat", pid);
    int fd = pid > 0 ? open(text, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[LARGER(length, 0)] = '\0';
    return strrchr(text, ')') && text_starts_with(strrchr(text, ')'), ") T");
}

bool system_peer_user(int fd, uid_t *user)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return false;
    *user = peer.uid;
    return true;
}

size_t system_unsent(int fd)
{
    int unsent = 0;
    return ioctl(fd, SIOCOUTQ, &unsent) == 0 ? (size_t)unsent : 0;
}

bool system_is_plain_path(const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    AUTO_CLOSE int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    return fd >= 0;
}

void system_respell(char *path) // NOLINT(readability-non-const-parameter)
{
    (void)path;
}
