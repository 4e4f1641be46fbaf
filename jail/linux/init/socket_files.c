#include "jail/linux/init/socket_files.h"

#include "base/fd.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/init/socket_privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_BOUND_FILE SIOCPROTOPRIVATE /* SIOCUNIXFILE; linux/un.h clashes with sys/un.h */

enum {
    MOST_EXPECTED = 128, /* a bind that fails stays expected until later ones displace it */
    FIRST_PAUSE_US = 50,
    LAST_PAUSE_US = 500000,
    FEWEST_TO_PRUNE = 32,
};

struct bound_file {
    int fd;
    dev_t device;
    ino_t inode;
};

static struct {
    struct statx *granted;
    size_t granted_count;

    pthread_mutex_t lock;        /* of the rest */
    int expected[MOST_EXPECTED]; /* the oldest first */
    size_t expected_count;
    struct bound_file *bound;
    size_t bound_count, count_after_pruning;
    unsigned pause_us; /* 0 unless a thread is waiting for binds */
} files = {.lock = PTHREAD_MUTEX_INITIALIZER};

void socket_files_forget(void)
{
    memset(&files, 0, sizeof files);
    pthread_mutex_init(&files.lock, NULL);
}

static bool read_mount(int fd, struct statx *status)
{
    return statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, status) == 0 &&
           status->stx_mask & STATX_MNT_ID;
}

/* Each grant is a mount of its own, and unlike a path, no rename leads a mount elsewhere. */
static bool grant(const struct view_entry *entry)
{
    AUTO_CLOSE int fd = mount_open(AT_FDCWD, entry->path);
    struct statx status;
    if (fd < 0 || !read_mount(fd, &status))
        return entry->is_optional;
    if (!(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
        return true; /* it had gone when the mounts were made */
    struct statx *granted = array_grow(files.granted, files.granted_count, sizeof *granted);
    if (!granted)
        return false;
    files.granted = granted;
    granted[files.granted_count++] = status;
    return fd_take(&fd) >= 0;
}

bool socket_files_grant(const struct view *view)
{
    for (size_t i = 0; i < view->count; i++)
        if (view->entries[i]->is_granted && !grant(view->entries[i]))
            return false;
    return true;
}

/* In a nested namespace, a grant is another mount of the same file. */
static bool is_same_file(const struct statx *one, const struct statx *other)
{
    return one->stx_ino == other->stx_ino && one->stx_dev_major == other->stx_dev_major &&
           one->stx_dev_minor == other->stx_dev_minor;
}

static bool is_granted(int file)
{
    struct statx status;
    bool is_known = files.granted_count && read_mount(file, &status);
    for (size_t i = 0; is_known && i < files.granted_count; i++)
        if (files.granted[i].stx_mnt_id == status.stx_mnt_id ||
            is_same_file(&files.granted[i], &status))
            return true;
    return false;
}

socklen_t socket_file_address(int file, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    text_format(address->sun_path, sizeof address->sun_path, "/proc/thread-self/fd/%d", file);
    return sizeof *address;
}

/* The kernel looks for the other socket before it finds that this one is connected already. */
static bool refuses(int file, int type)
{
    int ends[2];
    if (socketpair(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    struct sockaddr_un address;
    socklen_t length = socket_file_address(file, &address);
    bool refused =
        connect(ends[0], (struct sockaddr *)&address, length) < 0 && errno == ECONNREFUSED;
    close(ends[0]);
    close(ends[1]);
    return refused;
}

/* One that does not listen yet refuses its own type, but gives EPROTOTYPE for the other. */
bool socket_file_is_bound(int file)
{
    return !refuses(file, SOCK_SEQPACKET) || !refuses(file, SOCK_STREAM);
}

/* A file whose socket has been closed can never be bound again. */
static void prune(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < files.bound_count; i++)
        if (socket_file_is_bound(files.bound[i].fd))
            files.bound[kept++] = files.bound[i];
        else
            close(files.bound[i].fd);
    files.bound_count = files.count_after_pruning = kept;
}

static void record(int socket)
{
    if (files.bound_count >= files.count_after_pruning + FEWEST_TO_PRUNE)
        prune();
    AUTO_CLOSE int file = socket_privilege_ioctl(socket, OPEN_BOUND_FILE);
    struct stat status;
    if (file < 0 || fstat(file, &status) < 0)
        return;
    struct bound_file *bound = array_grow(files.bound, files.bound_count, sizeof *bound);
    if (!bound)
        return;
    files.bound = bound;
    bound[files.bound_count++] = (struct bound_file){fd_take(&file), status.st_dev, status.st_ino};
}

static bool has_name(int socket)
{
    struct sockaddr_un address;
    socklen_t length = sizeof address;
    return getsockname(socket, (struct sockaddr *)&address, &length) < 0 ||
           length > sizeof address.sun_family;
}

static void drop_expected(size_t index)
{
    close(files.expected[index]);
    memmove(files.expected + index, files.expected + index + 1,
            (--files.expected_count - index) * sizeof *files.expected);
}

static void record_finished_binds(void)
{
    for (size_t i = files.expected_count; i-- > 0;) {
        if (has_name(files.expected[i])) {
            record(files.expected[i]);
            drop_expected(i);
        }
    }
}

void socket_files_expect(int socket)
{
    /* Someone else may have bound it, and an accepted socket has the name of its listener. */
    if (has_name(socket)) {
        close(socket);
        return;
    }
    pthread_mutex_lock(&files.lock);
    record_finished_binds();
    if (files.expected_count == MOST_EXPECTED)
        drop_expected(0);
    files.expected[files.expected_count++] = socket;
    pthread_mutex_unlock(&files.lock);
}

static bool is_same_socket(int one, int other)
{
    struct stat first;
    struct stat second;
    return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_ino == second.st_ino;
}

void socket_files_stop_expecting(int socket)
{
    pthread_mutex_lock(&files.lock);
    record_finished_binds();
    for (size_t i = files.expected_count; i-- > 0;)
        if (is_same_socket(files.expected[i], socket))
            drop_expected(i);
    pthread_mutex_unlock(&files.lock);
}

void socket_files_await_binds(void)
{
    pthread_mutex_lock(&files.lock);
    bool another_waits = files.pause_us;
    files.pause_us = FIRST_PAUSE_US;
    while (!another_waits && files.pause_us) {
        unsigned pause_us = files.pause_us;
        files.pause_us *= 2;
        pthread_mutex_unlock(&files.lock);
        usleep(pause_us);
        pthread_mutex_lock(&files.lock);
        record_finished_binds();
        if (!files.expected_count || files.pause_us > LAST_PAUSE_US)
            files.pause_us = 0;
    }
    pthread_mutex_unlock(&files.lock);
}

bool socket_files_allow(int file)
{
    struct stat status;
    if (fstat(file, &status) < 0)
        return false;
    if (!S_ISSOCK(status.st_mode))
        return true; /* the kernel has the right error for it */
    bool found = false;
    pthread_mutex_lock(&files.lock);
    record_finished_binds();
    for (size_t i = 0; !found && i < files.bound_count; i++)
        found = files.bound[i].device == status.st_dev && files.bound[i].inode == status.st_ino;
    pthread_mutex_unlock(&files.lock);
    return found || is_granted(file);
}
