#include "audit/logfile.h"

#include "base/fd.h"
#include "base/file_broker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_TRIES = 1000,
    LOCK_PAUSE_US = 1000,
};

bool logfile_name(char out[PATH_MAX], const char *path, unsigned age)
{
    return age ? text_format(out, PATH_MAX, "%s.%u", path, age)
               : text_format(out, PATH_MAX, "%s", path);
}

void logfile_lock(const struct logfile *log)
{
    for (int tries = 0; log->is_file && tries < LOCK_TRIES &&
                        flock(log->folder, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
         tries++)
        usleep(LOCK_PAUSE_US);
}

void logfile_unlock(const struct logfile *log)
{
    int saved = errno;
    flock(log->folder, LOCK_UN);
    errno = saved;
}

static int open_for_appending(const char *path)
{
    return open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600);
}

/* Takes over the descriptor. */
static bool switch_to(struct logfile *log, int opened)
{
    AUTO_CLOSE int fd = opened;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    fd_close(&log->fd);
    log->fd = fd_take(&fd);
    log->is_file = S_ISREG(status.st_mode);
    log->device = status.st_dev;
    log->inode = status.st_ino;
    log->own_end = 0;
    return true;
}

static bool rotate(const struct logfile *log)
{
    char older[PATH_MAX];
    char newer[PATH_MAX];
    for (unsigned age = log->retention.kept_files + 1; logfile_name(older, log->path, age); age++)
        if (age > LOGFILE_MOST_KEPT || unlink(older) < 0)
            break;
    for (unsigned age = log->retention.kept_files; age > 0; age--)
        if (!logfile_name(older, log->path, age) || !logfile_name(newer, log->path, age - 1) ||
            (rename(newer, older) < 0 && errno != ENOENT))
            return false;
    return true;
}

static bool is_full(const struct logfile *log, const struct stat *status)
{
    return (uint64_t)status->st_size >= log->retention.most_bytes;
}

/* With the file guard gone, the run's last records still go to the file that is open. */
static bool renew_through_broker(struct logfile *log)
{
    struct file_reply reply;
    if (!file_broker_ask(FILE_REQUEST_RENEW_LOG, log->path, &reply, NULL))
        return log->is_never_rotated = errno == EPIPE;
    log->is_never_rotated = reply.is_never_rotated;
    return switch_to(log, reply.fd);
}

bool logfile_renew(struct logfile *log)
{
    if (file_broker_is_connected())
        return renew_through_broker(log);
    struct stat status;
    bool is_due =
        lstat(log->path, &status) == 0 && S_ISREG(status.st_mode) && is_full(log, &status);
    AUTO_CLOSE int full = is_due ? open(log->path, O_RDONLY | O_CLOEXEC) : -1;
    bool is_pinned = is_due && flock(full, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    if (is_pinned || (is_due && !rotate(log))) {
        notice("cannot rotate the audit log %s%s, so it keeps growing", log->path,
               is_pinned ? " while another jail guards it" : "");
        log->is_never_rotated = true;
    }
    return switch_to(log, open_for_appending(log->path));
}

void logfile_pin(struct logfile *log)
{
    log->is_never_rotated = true;
    flock(log->fd, LOCK_SH | LOCK_NB);
}

bool logfile_open(struct logfile *log, const char *path, struct retention retention,
                  struct error *err)
{
    char folder[PATH_MAX];
    *log = (struct logfile){.fd = -1, .folder = -1, .retention = retention};
    text_format(log->path, sizeof log->path, "%s", path);
    if (!switch_to(log, open_for_appending(log->path)))
        return fail_errno(err, "cannot open the audit log %s", path);
    /* A descriptor's name, such as /dev/stderr, is nothing to rename. */
    log->is_never_rotated = !log->is_file || text_starts_with(path, "/dev/fd/") ||
                            text_starts_with(path, "/dev/std") ||
                            text_starts_with(path, "/proc/") || !realpath(path, folder);
    if (!log->is_never_rotated && text_format(log->path, sizeof log->path, "%s", folder) &&
        path_to_parent(folder))
        log->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return logfile_make_ready(log) || fail_errno(err, "cannot open the audit log %s", path);
}

bool logfile_make_ready(struct logfile *log)
{
    enum logfile_state state = logfile_check(log);
    if (state != LOGFILE_OUTDATED)
        return state == LOGFILE_READY;
    logfile_lock(log);
    bool is_renewed = logfile_renew(log);
    logfile_unlock(log);
    return is_renewed;
}

enum logfile_state logfile_check(struct logfile *log)
{
    struct stat status;
    if (!log->is_file)
        return LOGFILE_READY;
    bool is_by_name = !log->is_never_rotated && log->folder >= 0;
    if (is_by_name &&
        (!system_stat_without_times(log->folder, path_basename(log->path), &status) ||
         status.st_ino != log->inode || status.st_dev != log->device || is_full(log, &status)))
        return LOGFILE_OUTDATED;
    if (!is_by_name && !system_stat_without_times(log->fd, "", &status))
        return LOGFILE_BROKEN;
    char last = '\n';
    if (status.st_size && status.st_size != log->own_end &&
        pread(log->fd, &last, 1, status.st_size - 1) < 0)
        return LOGFILE_BROKEN;
    log->own_end = status.st_size;
    return last == '\n' || logfile_append(log, span_of("\n")) ? LOGFILE_READY : LOGFILE_BROKEN;
}

size_t logfile_append_lines(struct logfile *log, struct span lines)
{
    size_t written = fd_write_most(log->fd, lines.data, lines.length);
    log->own_end = written == lines.length ? log->own_end + (off_t)lines.length : 0;
    /* A record that lacks only its newline gets that at the next check, so it counts. */
    return written +
           (log->is_file && written && written < lines.length && lines.data[written] == '\n');
}

bool logfile_append(struct logfile *log, struct span line)
{
    return logfile_append_lines(log, line) == line.length;
}

void logfile_close(struct logfile *log)
{
    fd_close(&log->fd);
    fd_close(&log->folder);
}
