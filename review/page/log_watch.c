#include "review/page/log_watch.h"

#include "audit/logfile.h"
#include "base/list.h"
#include "base/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    MOST_BYTES_A_CHECK = 64 << 20,
    PIECE_BYTES = 64 * 1024,
    COARSEST_CLOCK_SECONDS = 2,
};

/* A checksum will do: whoever can forge one can also replace the log before it is read. */
struct prefix {
    off_t length;
    uLong checksum;
};

struct watched_file {
    int fd; /* keeps the inode from being used again */
    dev_t device;
    ino_t inode;
    unsigned age;
    struct prefix read;
    struct timespec known_good; /* the ctime at which it last matched */
    struct {
        struct prefix wanted, found; /* `wanted` is empty unless a comparison is under way */
        struct timespec began_at;
    } comparison;
    char log[];
};

static bool is_file(const struct watched_file *file, const struct stat *status)
{
    return file->inode == status->st_ino && file->device == status->st_dev;
}

/* Two names for one file are two logs to the reader, which reads the file for each. */
static struct watched_file *find(const struct log_watch *watch, const char *log,
                                 const struct stat *status)
{
    for (size_t i = watch->count; i-- > 0;)
        if (is_file(watch->files[i], status) && !strcmp(watch->files[i]->log, log))
            return watch->files[i];
    return NULL;
}

static struct watched_file *add_file(struct log_watch *watch, const struct read_bytes *read,
                                     const struct stat *status)
{
    struct watched_file **files =
        array_grow(watch->files, watch->count, sizeof(struct watched_file *));
    watch->files = files ? files : watch->files;
    struct watched_file *file = files ? calloc(1, sizeof *file + strlen(read->log) + 1) : NULL;
    if (!file || (file->fd = fcntl(read->fd, F_DUPFD_CLOEXEC, 0)) < 0) {
        free(file);
        return NULL;
    }
    file->device = status->st_dev;
    file->inode = status->st_ino;
    file->age = strcmp(read->path, read->log) ? source_age_in_name(read->path, &(size_t){0}) : 0;
    memcpy(file->log, read->log, strlen(read->log) + 1);
    return files[watch->count++] = file;
}

static void extend(struct prefix *prefix, struct span bytes)
{
    prefix->checksum = crc32(prefix->checksum, (const Bytef *)bytes.data, (uInt)bytes.length);
    prefix->length += (off_t)bytes.length;
}

static void on_bytes(void *owner, const struct read_bytes *read)
{
    struct log_watch *watch = owner;
    struct stat status;
    if (!strcmp(read->log, "-") || fstat(read->fd, &status) < 0 || !S_ISREG(status.st_mode)) {
        watch->has_stream = true;
        return;
    }
    struct watched_file *file = find(watch, read->log, &status);
    if (file || (!watch->failed && (file = add_file(watch, read, &status))))
        extend(&file->read, read->bytes);
    else
        watch->failed = true;
}

struct read_observer log_watch_observer(struct log_watch *watch)
{
    return (struct read_observer){on_bytes, watch};
}

static bool stat_at_age(const struct watched_file *file, unsigned age, struct stat *status)
{
    char path[PATH_MAX];
    return logfile_name(path, file->log, age) && stat(path, status) == 0;
}

/* Upwards, as rotation moves it, so that a rotation meanwhile cannot hide it. */
static enum log_change check_name(struct watched_file *file, const struct stat *own)
{
    struct stat status;
    for (unsigned age = file->age; age <= LOGFILE_MOST_KEPT; age++)
        if (stat_at_age(file, age, &status) && is_file(file, &status)) {
            file->age = age;
            return LOG_UNCHANGED;
        }
    if (file->age ||
        (stat_at_age(file, 1, &status) && time_is_before(own->st_mtim, status.st_mtim)))
        return LOG_ROTATED_AWAY;
    return stat_at_age(file, 0, &status) ? LOG_REPLACED : LOG_REMOVED;
}

/* A change within the same tick of the file system's clock would leave the ctime as it is. */
static void begin_comparison(struct watched_file *file, const struct stat *status)
{
    if (!time_is_before(file->known_good, status->st_ctim) &&
        !time_is_before(status->st_ctim, file->known_good))
        return;
    file->comparison.wanted = file->read;
    file->comparison.found = (struct prefix){0};
    file->comparison.began_at = status->st_ctim;
    if (llabs((long long)(time(NULL) - status->st_ctim.tv_sec)) <= COARSEST_CLOCK_SECONDS)
        file->comparison.began_at.tv_sec--;
}

static enum log_change compare(struct watched_file *file, size_t *budget)
{
    struct prefix *wanted = &file->comparison.wanted;
    struct prefix *found = &file->comparison.found;
    while (*budget && found->length < wanted->length) {
        char piece[PIECE_BYTES];
        size_t most = SMALLER(sizeof piece, (size_t)(wanted->length - found->length));
        ssize_t length = pread(file->fd, piece, most, found->length);
        if (length <= 0)
            return LOG_CUT;
        extend(found, (struct span){piece, (size_t)length});
        *budget -= SMALLER(*budget, (size_t)length);
    }
    if (!wanted->length || found->length < wanted->length)
        return LOG_UNCHANGED;
    wanted->length = 0;
    file->known_good = file->comparison.began_at;
    return found->checksum == wanted->checksum ? LOG_UNCHANGED : LOG_EDITED;
}

static enum log_change check_file(struct watched_file *file, size_t *budget)
{
    struct stat status;
    if (fstat(file->fd, &status) < 0 || status.st_size < file->read.length)
        return LOG_CUT;
    enum log_change change = check_name(file, &status);
    if (change != LOG_UNCHANGED)
        return change;
    if (!file->comparison.wanted.length)
        begin_comparison(file, &status);
    return compare(file, budget);
}

/* Each call starts at another file, so that a busy one cannot use up every budget. */
enum log_change log_watch_check(struct log_watch *watch, char path[PATH_MAX])
{
    size_t budget = MOST_BYTES_A_CHECK;
    enum log_change found = LOG_UNCHANGED;
    watch->turn++;
    for (size_t i = 0; i < watch->count && found <= LOG_ROTATED_AWAY; i++) {
        struct watched_file *file = watch->files[(watch->turn + i) % watch->count];
        enum log_change change = check_file(file, &budget);
        if (change > found && logfile_name(path, file->log, file->age))
            found = change;
    }
    return found;
}

void log_watch_clear(struct log_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        close(watch->files[i]->fd);
        free(watch->files[i]);
    }
    free(watch->files);
}
