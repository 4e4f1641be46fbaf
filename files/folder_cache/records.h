/* The content of a folder cache, and its file. Nothing here takes part in base/checked_stat.h. */
#pragma once

#include "base/buffer.h"
#include "base/system.h"

enum {
    FOLDER_RECORDS_LIMIT = 256 << 20 /* bytes */
};

/* The records of its subfolders follow it, each with those of its own, and then its notes. */
struct folder_record {
    uint64_t inode;
    int64_t changed_ns; /* 0 if it must be listed in any case */
    uint32_t size;      /* in bytes, with all that follows it */
    uint32_t notes_size;
    uint8_t name_length;
    uint8_t is_unchanged; /* 0 once loaded */
    char name[];
};

/* For a folder that may be left out while it stays as `status` says; otherwise pass NULL. */
void folder_records_add(struct buffer *records, const char *name, const struct stat *status);

bool folder_record_matches(const struct folder_record *record, const struct stat *status);

/* The records right below it lie from `first` up to `limit`, and `next` steps through them. */
struct folder_record *folder_record_first(struct folder_record *record);
struct folder_record *folder_record_limit(struct folder_record *record);
struct folder_record *folder_record_next(struct folder_record *record);

/* Adds its notes, and those of all below it. */
void folder_record_gather_notes(struct folder_record *record, struct buffer *notes);

/*
 * The top record, which lies in `content`. NULL unless the file is whole, was saved with the same
 * `key`, and can be written by this user alone.
 */
struct folder_record *folder_records_load(const char *path, struct span key,
                                          struct buffer *content);

/* Makes the file's own folder if need be. A failure costs only time, so it is not reported. */
void folder_records_save(const char *path, struct span key, struct span records);
