#include "review/read/source.h"

#include "audit/hash_chain.h"
#include "audit/logfile.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024,
    LONGEST_LINE = 768 * 1024,
};

struct file {
    struct file *newer;
    int fd;
    unsigned age;
    char path[];
};

struct source {
    char name[PATH_MAX];
    struct file *current;
    struct buffer pending;
    size_t handed_out; /* of `pending`, as the last record */
    uint64_t line;
    bool is_in_long_line;
    int error;
    struct record record;
    struct read_observer observer;
};

unsigned source_age_in_name(const char *path, size_t *length)
{
    const char *dot = strrchr(path, '.');
    uint64_t age = 0;
    bool has_age =
        dot && dot[1] != '0' && span_to_number(span_of(dot + 1), LOGFILE_MOST_KEPT, &age);
    *length = has_age ? (size_t)(dot - path) : strlen(path);
    return has_age ? (unsigned)age : 0;
}

static struct file *open_file(const char *path)
{
    AUTO_CLOSE int fd =
        strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : dup(STDIN_FILENO);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return NULL;
    }
    struct file *file = fd < 0 ? NULL : calloc(1, sizeof *file + strlen(path) + 1);
    if (!file)
        return NULL;
    file->fd = fd_take(&fd);
    file->age = source_age_in_name(path, &(size_t){0});
    memcpy(file->path, path, strlen(path) + 1);
    return file;
}

static struct file *close_file(struct file *file)
{
    struct file *newer = file->newer;
    close(file->fd);
    free(file);
    return newer;
}

bool source_add_file(struct source *source, const char *path, struct error *err)
{
    struct file *file = open_file(path);
    if (!file)
        return fail_errno(err, "cannot read %s", path);
    struct file **place = &source->current;
    while (*place && (*place)->age >= file->age)
        place = &(*place)->newer;
    file->newer = *place;
    *place = file;
    return true;
}

static bool is_same_file(int fd, const struct stat *other)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_ino == other->st_ino &&
           status.st_dev == other->st_dev;
}

/* Newest first, so that a rotation meanwhile shows a file twice, but hides none. */
static bool add_newer_than(struct source *source, struct file **end, const struct stat *known)
{
    char path[PATH_MAX];
    for (unsigned age = 0, misses = 0; age <= LOGFILE_MOST_KEPT && misses < LOGFILE_MOST_GAPS &&
                                       logfile_name(path, source->name, age);
         age++) {
        struct stat status;
        /* Nobody has named this one, so a FIFO must not be waited for. */
        if (age && lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
            continue;
        struct file *file = open_file(path);
        if (!file && errno != ENOENT)
            return false;
        misses += !file;
        if (!file)
            continue;
        bool is_known =
            fstat(file->fd, &status) < 0 || (known && (is_same_file(file->fd, known) ||
                                                       (age && status.st_mtime < known->st_mtime)));
        if (is_known || (*end && is_same_file((*end)->fd, &status))) {
            close_file(file);
            if (is_known)
                break;
            continue;
        }
        file->newer = *end;
        *end = file;
    }
    return true;
}

struct source *source_open(const char *path, bool with_older_files, struct error *err)
{
    struct source *source = calloc(1, sizeof *source);
    size_t length = strlen(path);
    if (!with_older_files)
        source_age_in_name(path, &length);
    if (!source) {
        error_set(err, "out of memory");
        return NULL;
    }
    text_format(source->name, sizeof source->name, "%.*s", (int)length, path);
    if (with_older_files ? add_newer_than(source, &source->current, NULL) ||
                               fail_errno(err, "cannot read %s", path)
                         : source_add_file(source, path, err))
        return source;
    source_free(source);
    return NULL;
}

void source_refresh(struct source *source)
{
    struct file *newest = source->current;
    while (newest && newest->newer)
        newest = newest->newer;
    struct stat known;
    if (newest && (fstat(newest->fd, &known) < 0 || !S_ISREG(known.st_mode)))
        return;
    if (newest && newest == source->current && lseek(newest->fd, 0, SEEK_CUR) > known.st_size)
        lseek(newest->fd, 0, SEEK_SET); /* it was emptied */
    add_newer_than(source, newest ? &newest->newer : &source->current, newest ? &known : NULL);
}

void source_observe(struct source *source, struct read_observer observer)
{
    source->observer = observer;
}

static bool read_more(struct source *source)
{
    if (buffer_length(&source->pending) > LONGEST_LINE) {
        buffer_clear(&source->pending);
        source->is_in_long_line = true;
    }
    char *room = buffer_reserve(&source->pending, READ_BYTES);
    ssize_t length = room ? read(source->current->fd, room, READ_BYTES) : -1;
    if (length < 0)
        source->error = errno;
    if (length > 0 && source->observer.saw)
        source->observer.saw(source->observer.owner, &(struct read_bytes){source->name,
                                                                          source->current->path,
                                                                          source->current->fd,
                                                                          {room, (size_t)length}});
    buffer_commit(&source->pending, length > 0 ? (size_t)length : 0);
    buffer_consume(&source->pending, 0);
    return length > 0;
}

static bool next_line(struct source *source, bool may_grow, struct span *line)
{
    buffer_consume(&source->pending, source->handed_out);
    source->handed_out = 0;
    while (source->current) {
        *line = buffer_span(&source->pending);
        const char *end = memchr(line->data, '\n', line->length);
        if (!end && read_more(source))
            continue;
        bool is_last_file = !source->current->newer;
        *line = buffer_span(&source->pending);
        if (end || ((line->length || source->is_in_long_line) && !(may_grow && is_last_file))) {
            line->length = end ? (size_t)(end - line->data) : line->length;
            source->handed_out = line->length + 1;
            source->line++;
            return true;
        }
        if (is_last_file)
            break;
        source->current = close_file(source->current);
        source->line = 0;
    }
    return false;
}

/* A write that was cut short has none. */
static bool has_whole_hash(struct span line)
{
    const char *key = memmem(line.data, line.length, CHAIN_HASH_KEY, strlen(CHAIN_HASH_KEY));
    size_t length = strlen(CHAIN_HASH_KEY) + CHAIN_DIGITS + strlen("\"}");
    return key && (size_t)(key - line.data) + length <= line.length;
}

const struct record *source_next(struct source *source, bool may_grow,
                                 struct skip_listener listener)
{
    for (struct span line; next_line(source, may_grow, &line);) {
        bool was_long = source->is_in_long_line;
        source->is_in_long_line = false;
        if (!was_long && record_parse(line, &source->record))
            return &source->record;
        if (!was_long && !span_trim(line).length)
            continue;
        bool is_salvaged = record_salvage(line, &source->record);
        listener.skipped(listener.owner, source_place(source),
                         !is_salvaged && has_whole_hash(line));
        if (is_salvaged)
            return &source->record;
    }
    return NULL;
}

static bool search_newest_first(const struct file *file, struct last_run *last)
{
    return file && (search_newest_first(file->newer, last) || last_run_search(file->fd, last));
}

void source_find_last_run(const struct source *source, struct last_run *last)
{
    *last = (struct last_run){0};
    search_newest_first(source->current, last);
}

struct place source_place(const struct source *source)
{
    return (struct place){source->current ? source->current->path : source->name, source->line};
}

bool source_has_files(const struct source *source)
{
    return source->current;
}

const char *source_name(const struct source *source)
{
    return source->name;
}

int source_error(const struct source *source)
{
    return source->error;
}

void source_free(struct source *source)
{
    while (source && source->current)
        source->current = close_file(source->current);
    if (source)
        buffer_clear(&source->pending);
    free(source);
}
