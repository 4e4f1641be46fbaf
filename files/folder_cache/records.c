#include "files/folder_cache/records.h"

#include "base/fd.h"
#include "base/path.h"

#include <stdalign.h>
#include <string.h>
#include <zlib.h>

/* The records follow, and then the key. */
struct header {
    uint32_t checksum; /* of the records */
    uint32_t length;   /* of the records */
};

static size_t own_size(size_t name_length)
{
    const size_t unit = alignof(struct folder_record);
    return (offsetof(struct folder_record, name) + name_length + unit) / unit * unit;
}

/* Equality is all that counts, so the times of far centuries may wrap. */
static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

void folder_records_add(struct buffer *records, const char *name, const struct stat *status)
{
    size_t length = strnlen(name, UINT8_MAX);
    struct folder_record *record = (void *)buffer_reserve(records, own_size(length));
    if (!record)
        return;
    memset(record, 0, own_size(length));
    record->inode = status ? status->st_ino : 0;
    record->changed_ns = status ? nanoseconds(status->st_ctim) : 0;
    record->size = (uint32_t)own_size(length);
    record->name_length = (uint8_t)length;
    memcpy(record->name, name, length);
    buffer_commit(records, record->size);
}

bool folder_record_matches(const struct folder_record *record, const struct stat *status)
{
    return record->changed_ns && S_ISDIR(status->st_mode) && record->inode == status->st_ino &&
           record->changed_ns == nanoseconds(status->st_ctim);
}

struct folder_record *folder_record_first(struct folder_record *record)
{
    return (void *)((char *)record + own_size(record->name_length));
}

struct folder_record *folder_record_next(struct folder_record *record)
{
    return (void *)((char *)record + record->size);
}

struct folder_record *folder_record_limit(struct folder_record *record)
{
    return (void *)((char *)record + record->size - record->notes_size);
}

void folder_record_gather_notes(struct folder_record *record, struct buffer *notes)
{
    struct folder_record *limit = folder_record_limit(record);
    buffer_add(notes, limit, record->notes_size);
    for (struct folder_record *inner = folder_record_first(record); inner < limit;
         inner = folder_record_next(inner))
        folder_record_gather_notes(inner, notes);
}

/* Also clears the marks of the check that came before the saving. */
static bool is_well_formed(struct folder_record *record, size_t room, size_t path_length)
{
    if (room < own_size(0) || record->size > room ||
        record->size < own_size(record->name_length) + (uint64_t)record->notes_size ||
        (record->size | record->notes_size) % alignof(struct folder_record) ||
        record->name[record->name_length] || path_length >= PATH_MAX)
        return false;
    record->is_unchanged = 0;
    struct folder_record *end = folder_record_limit(record);
    for (struct folder_record *inner = folder_record_first(record); inner < end;
         inner = folder_record_next(inner))
        if (!is_well_formed(inner, (size_t)((char *)end - (char *)inner),
                            path_length + 1 + record->name_length))
            return false;
    return true;
}

static uint32_t checksum_of(struct span bytes)
{
    return (uint32_t)crc32(0, (const Bytef *)bytes.data, (uInt)bytes.length);
}

static bool read_own_file(const char *path, struct buffer *content)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH) ||
        status.st_nlink != 1 || status.st_size > FOLDER_RECORDS_LIMIT)
        return false;
    char *bytes = buffer_reserve(content, (size_t)status.st_size);
    if (!bytes || !fd_read_exactly(fd, bytes, (size_t)status.st_size))
        return false;
    buffer_commit(content, (size_t)status.st_size);
    return true;
}

struct folder_record *folder_records_load(const char *path, struct span key, struct buffer *content)
{
    struct header header;
    content->limit = FOLDER_RECORDS_LIMIT;
    if (!read_own_file(path, content) || buffer_length(content) < sizeof header + key.length)
        return NULL;
    memcpy(&header, buffer_bytes(content), sizeof header);
    char *records = buffer_bytes(content) + sizeof header;
    struct folder_record *top = (void *)records;
    return header.length == buffer_length(content) - sizeof header - key.length &&
                   !memcmp(records + header.length, key.data, key.length) &&
                   header.checksum == checksum_of((struct span){records, header.length}) &&
                   is_well_formed(top, header.length, 0) && top->size == header.length
               ? top
               : NULL;
}

/* Each file has one writer, and a part of one is never loaded. So it needs no sync or rename. */
void folder_records_save(const char *path, struct span key, struct span records)
{
    struct header header = {checksum_of(records), (uint32_t)records.length};
    char folder[PATH_MAX];
    if (!file_size_is_allowed(sizeof header + records.length + key.length) ||
        !text_format(folder, sizeof folder, "%s", path) || !path_to_parent(folder))
        return;
    mkdir(folder, 0700);
    unlink(path);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 &&
        !(fd_write_all(fd, &header, sizeof header) &&
          fd_write_all(fd, records.data, records.length) && fd_write_all(fd, key.data, key.length)))
        unlink(path);
}
