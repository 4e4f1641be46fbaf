#include "audit/audit.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* A line torn by a crash or a full disk must not swallow the next record. */
static bool end_torn_line(int fd)
{
    struct stat status;
    char last = '\n';
    if (fstat(fd, &status) < 0)
        return false;
    if (S_ISREG(status.st_mode) && status.st_size && pread(fd, &last, 1, status.st_size - 1) < 0)
        return false;
    return last == '\n' || fd_write_all(fd, "\n", 1);
}

static bool open_log(const char *path, int *fd, struct error *err)
{
    *fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600);
    if (*fd >= 0 && end_torn_line(*fd))
        return true;
    return fail_errno(err, "cannot open the audit log %s", path);
}

static bool open_in_folder(struct audit *audit, const char *folder, struct error *err)
{
    char denials[PATH_MAX];
    if (!path_join(audit->path, folder, "audit.log") ||
        !path_join(denials, folder, "violations.log"))
        return fail_errno(err, "cannot open the audit log in %s", folder);
    if (path_make_folders(folder, 0700, err) && open_log(audit->path, &audit->everything, err) &&
        open_log(denials, &audit->denials, err))
        return true;
    return fail_advising(err, "Set SANDY_HOME to a writable folder.");
}

bool audit_open(struct audit *audit, const char *folder, const char *file, struct error *err)
{
    *audit = (struct audit){.lock = PTHREAD_MUTEX_INITIALIZER, .everything = -1, .denials = -1};
    uint8_t id[sizeof audit->run / 2];
    if (getentropy(id, sizeof id) < 0)
        return fail_errno(err, "cannot make an id for the run");
    text_hex(audit->run, id, sizeof id);

    if (file)
        text_format(audit->path, sizeof audit->path, "%s", file);
    if (file ? open_log(file, &audit->everything, err) : open_in_folder(audit, folder, err))
        return true;
    audit_close(audit);
    return false;
}

static bool append(const struct audit *audit, int fd, struct span line)
{
    return (!audit->failing || end_torn_line(fd)) && fd_write_all(fd, line.data, line.length);
}

bool audit_record(struct audit *audit, const struct event *event)
{
    pthread_mutex_lock(&audit->lock);
    summary_add(&audit->summary, event);

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    AUTO_BUFFER struct buffer line = {0};
    event_format(event, audit->run, &now, &line);

    bool is_denial = event->verdict == VERDICT_DENY || event->verdict == VERDICT_WOULD_DENY;
    errno = ENOMEM;
    bool written = !line.failed && append(audit, audit->everything, buffer_span(&line));
    if (written && is_denial && audit->denials >= 0)
        written = append(audit, audit->denials, buffer_span(&line));
    if (!written && !audit->failing)
        notice("cannot write the audit log %s: %s\n  Nothing new is let through until that works.",
               audit->path, strerror(errno));
    audit->failing = !written;
    pthread_mutex_unlock(&audit->lock);
    return written;
}

bool audit_is_failing(struct audit *audit)
{
    pthread_mutex_lock(&audit->lock);
    bool failing = audit->failing;
    pthread_mutex_unlock(&audit->lock);
    return failing;
}

struct summary audit_counts(struct audit *audit)
{
    pthread_mutex_lock(&audit->lock);
    struct summary counts = audit->summary;
    pthread_mutex_unlock(&audit->lock);
    return counts;
}

void audit_close(struct audit *audit)
{
    fd_close(&audit->everything);
    fd_close(&audit->denials);
    summary_clear(&audit->summary);
}
