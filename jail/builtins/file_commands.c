#include "jail/builtins/file_commands.h"

#include "base/atomic_file.h"
#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"

#include <errno.h>
#include <string.h>

enum {
    PIECE_BYTES = 64 * 1024,
    MOST_WRITTEN_BYTES = 64 << 20,
};

static bool read_number(const char *text, uint64_t most, uint64_t *number)
{
    errno = ERANGE;
    return span_to_number(span_of(text), most, number);
}

static bool is_regular(const struct stat *status)
{
    errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status->st_mode);
}

/* Looks first, since opening a device or a FIFO is an event for whoever is behind it. */
static int open_regular(const char *path, int flags, struct stat *status)
{
    if (stat(path, status) == 0 && !is_regular(status))
        return -1;
    AUTO_CLOSE int fd = open(path, flags | O_NONBLOCK | O_NOCTTY, 0666);
    return fd >= 0 && fstat(fd, status) == 0 && is_regular(status) ? fd_take(&fd) : -1;
}

bool file_command_read(char *const *arguments)
{
    uint64_t offset;
    uint64_t left;
    if (!read_number(arguments[1], INT64_MAX, &offset) ||
        !read_number(arguments[2], INT64_MAX, &left))
        return false;
    AUTO_CLOSE int fd = open_regular(arguments[0], O_RDONLY, &(struct stat){0});
    if (fd < 0 || (offset && lseek(fd, (off_t)offset, SEEK_SET) < 0))
        return false;
    while (left) {
        char piece[PIECE_BYTES];
        ssize_t length = read(fd, piece, SMALLER(sizeof piece, left));
        if (length <= 0)
            return length == 0;
        if (!fd_write_all(STDOUT_FILENO, piece, (size_t)length))
            return false;
        left -= (uint64_t)length;
    }
    return true;
}

static bool write_at(int fd, off_t offset, struct span bytes)
{
    return lseek(fd, offset, SEEK_SET) >= 0 && fd_write_all(fd, bytes.data, bytes.length);
}

static bool extend_or_restore(int fd, off_t old_size, struct span bytes)
{
    if (write_at(fd, old_size, bytes))
        return true;
    int cause = errno;
    (void)!ftruncate(fd, old_size);
    errno = cause;
    return false;
}

/* The part that needs new room goes first, so that a full disk stops it before any byte is lost. */
static bool overwrite(int fd, off_t old_size, struct span content)
{
    size_t shared = SMALLER((size_t)old_size, content.length);
    return extend_or_restore(fd, old_size, span_from(content, shared)) &&
           write_at(fd, 0, (struct span){content.data, shared}) &&
           ftruncate(fd, (off_t)content.length) == 0;
}

/* A rename would split hard links or change the owner, and it fails on a file that is mounted. */
static bool replace(const char *path, int fd, const struct stat *old, struct span content)
{
    char real[PATH_MAX];
    bool is_own = old->st_nlink == 1 && old->st_uid == geteuid() && old->st_gid == getegid();
    if (old->st_size && is_own && realpath(path, real) && !system_is_mount_point(real)) {
        char folder[PATH_MAX];
        memcpy(folder, real, sizeof folder);
        AUTO_CLOSE int dir = path_to_parent(folder) && access(folder, W_OK) == 0
                                 ? open(folder, O_PATH | O_DIRECTORY)
                                 : -1;
        if (dir >= 0 && atomic_file_write(dir, path_basename(real), 0666, content))
            return true;
        if (dir >= 0 && (errno == EIO || errno == EFBIG))
            return false;
    }
    return overwrite(fd, old->st_size, content);
}

static bool make_parents(const char *path)
{
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", path);
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(parent, F_OK) < 0 && mkdir(parent, 0777) < 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

/* A symlink that leads nowhere makes O_EXCL fail; its target is then made, as a shell would. */
static int open_for_writing(const char *path, int flags, struct stat *status, bool *is_new)
{
    if (stat(path, status) == 0 || errno != ENOENT)
        return open_regular(path, flags, status);
    if (text_ends_with(path, "/")) {
        errno = EISDIR;
        return -1;
    }
    if (!make_parents(path))
        return -1;
    int fd = open_regular(path, flags | O_CREAT | O_EXCL, status);
    *is_new = fd >= 0;
    return fd < 0 && errno == EEXIST ? open_regular(path, flags | O_CREAT, status) : fd;
}

/* All of it, before any file is touched: input that ends early must not become the content. */
static bool receive_content(const char *length_text, struct buffer *content)
{
    uint64_t length;
    if (!read_number(length_text, MOST_WRITTEN_BYTES, &length) ||
        !fd_read_all(STDIN_FILENO, content))
        return false;
    errno = EIO;
    return buffer_length(content) == length;
}

bool file_command_write(char *const *arguments)
{
    const char *path = arguments[0];
    bool appends = !strcmp(arguments[2], "append");
    bool has_mode = strcmp(arguments[3], "-") != 0;
    uint64_t mode = 0;
    AUTO_BUFFER struct buffer content = {.limit = 2 * MOST_WRITTEN_BYTES};
    if ((has_mode && !read_number(arguments[3], ACCESSPERMS, &mode)) ||
        !receive_content(arguments[1], &content))
        return false;
    struct stat old;
    bool is_new = false;
    AUTO_CLOSE int fd = open_for_writing(path, O_WRONLY | (appends ? O_APPEND : 0), &old, &is_new);
    if (fd < 0)
        return false;
    /* A private file is private before it has content; it stays writable until it has. */
    if ((!has_mode || fchmod(fd, (mode_t)mode | S_IWUSR) == 0) &&
        (appends ? extend_or_restore(fd, old.st_size, buffer_span(&content))
                 : replace(path, fd, &old, buffer_span(&content))))
        return !has_mode || (mode & S_IWUSR) || chmod(path, (mode_t)mode) == 0;
    int cause = errno;
    if (is_new)
        unlink(path);
    else if (has_mode)
        fchmod(fd, old.st_mode & ALLPERMS);
    errno = cause;
    return false;
}

/* An entry that cannot be examined is still listed, with the type that its folder gives. */
static void describe_entry(int dir, const struct dirent *entry, struct buffer *out)
{
    struct stat status;
    char target[PATH_MAX];
    if (fstatat(dir, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
        if (errno == ENOENT)
            return;
        status = (struct stat){.st_mode = (mode_t)DTTOIF(entry->d_type)};
    }
    ssize_t length =
        S_ISLNK(status.st_mode) ? readlinkat(dir, entry->d_name, target, sizeof target) : 0;
    buffer_format(out, "%u %lld %lld%c%s%c", (unsigned)status.st_mode, (long long)status.st_size,
                  (long long)status.st_mtime, '\0', entry->d_name, '\0');
    buffer_add(out, target, (size_t)LARGER(length, 0));
    buffer_add_u8(out, '\0');
}

static bool flush(struct buffer *out)
{
    errno = ENOMEM;
    bool is_written =
        !out->failed && fd_write_all(STDOUT_FILENO, buffer_span(out).data, buffer_length(out));
    buffer_consume(out, buffer_length(out));
    return is_written;
}

bool file_command_list(char *const *arguments)
{
    AUTO_BUFFER struct buffer out = {0};
    AUTO_FOLDER DIR *folder = opendir(arguments[0]);
    if (!folder)
        return false;
    for (struct dirent *entry; errno = 0, (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            describe_entry(dirfd(folder), entry, &out);
        if (buffer_length(&out) >= PIECE_BYTES && !flush(&out))
            return false;
    }
    return !errno && flush(&out);
}
