#include "files/git/index.h"

#include "base/digest.h"
#include "base/system.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAT_BYTES = 40, /* what `git status` refreshes, but for the mode */
    MODE_OFFSET = 24,
    FLAG_EXTENDED = 0x4000,
    LENGTH_MASK = 0xfff,
};

struct reader {
    struct span rest;
    uint32_t version;
    size_t hash_bytes;
    char path[PATH_MAX]; /* of the last entry */
    bool failed;
};

static struct span take(struct reader *reader, size_t length)
{
    reader->failed |= length > reader->rest.length;
    struct span taken = {reader->rest.data, reader->failed ? 0 : length};
    reader->rest = span_from(reader->rest, taken.length);
    return taken;
}

static uint32_t take_number(struct reader *reader, size_t length)
{
    struct span bytes = take(reader, length);
    uint32_t number = 0;
    for (size_t i = 0; i < bytes.length; i++)
        number = number << 8 | (uint8_t)bytes.data[i];
    return number;
}

/* Version 4 begins a path with how many bytes to cut from the end of the one before. */
static size_t take_shared_length(struct reader *reader)
{
    uint32_t byte = take_number(reader, 1);
    size_t cut = byte & 0x7f;
    while (byte & 0x80 && cut < PATH_MAX) {
        byte = take_number(reader, 1);
        cut = (cut + 1) << 7 | (byte & 0x7f);
    }
    size_t length = strlen(reader->path);
    reader->failed |= cut > length;
    return reader->failed ? 0 : length - cut;
}

static struct git_index_entry take_entry(struct reader *reader)
{
    struct git_index_entry entry = {.path = reader->path, .start = reader->rest.data};
    size_t before = reader->rest.length;
    take(reader, MODE_OFFSET);
    entry.mode = take_number(reader, 4);
    take(reader, STAT_BYTES - MODE_OFFSET - 4);
    entry.object = take(reader, reader->hash_bytes);
    uint32_t flags = take_number(reader, 2);
    uint32_t more = flags & FLAG_EXTENDED ? take_number(reader, 2) : 0;
    entry.flags = more << 16 | (flags & ~(uint32_t)(FLAG_EXTENDED | LENGTH_MASK));

    size_t shared = reader->version == 4 ? take_shared_length(reader) : 0;
    struct span name = take(reader, strnlen(reader->rest.data, reader->rest.length) + 1);
    size_t length = shared + name.length - 1;
    reader->failed |= length >= PATH_MAX || SMALLER(length, LENGTH_MASK) != (flags & LENGTH_MASK);
    if (!reader->failed)
        memcpy(reader->path + shared, name.data, name.length);
    if (reader->version < 4)
        take(reader, (8 - (before - reader->rest.length) % 8) % 8);
    return entry;
}

static bool read_with(struct span index, size_t hash_bytes, git_index_visitor *visit, void *context)
{
    struct reader reader = {.rest = index, .hash_bytes = hash_bytes};
    bool has_signature = span_equals(take(&reader, 4), "DIRC");
    reader.version = take_number(&reader, 4);
    reader.failed |= !has_signature || reader.version < 2 || reader.version > 4;
    for (uint32_t left = take_number(&reader, 4); left && !reader.failed; left--) {
        struct git_index_entry entry = take_entry(&reader);
        if (visit)
            visit(&entry, context);
    }
    while (!reader.failed && reader.rest.length > hash_bytes) {
        bool is_split = span_equals(take(&reader, 4), "link");
        take(&reader, take_number(&reader, 4));
        reader.failed |= is_split;
    }
    return !reader.failed && reader.rest.length == hash_bytes;
}

/* The index does not name its hash function, but only the right one makes the lengths add up. */
bool git_index_read(struct span index, git_index_visitor *visit, void *context)
{
    static const size_t hash_bytes[] = {20, 32};
    for (size_t i = 0; i < COUNT_OF(hash_bytes); i++)
        if (read_with(index, hash_bytes[i], NULL, NULL))
            return read_with(index, hash_bytes[i], visit, context);
    return false;
}

bool git_index_set_status(char *start, const struct stat *status)
{
    const uint32_t fields[STAT_BYTES / 4] = {(uint32_t)status->st_ctim.tv_sec,
                                             (uint32_t)status->st_ctim.tv_nsec,
                                             (uint32_t)status->st_mtim.tv_sec,
                                             (uint32_t)status->st_mtim.tv_nsec,
                                             (uint32_t)status->st_dev,
                                             (uint32_t)status->st_ino,
                                             0,
                                             status->st_uid,
                                             status->st_gid,
                                             (uint32_t)status->st_size};
    bool has_changed = false;
    for (size_t at = 0; at < STAT_BYTES; at++) {
        char byte = (char)(fields[at / 4] >> (24 - 8 * (at % 4)));
        if (at / 4 == MODE_OFFSET / 4)
            continue;
        has_changed |= start[at] != byte;
        start[at] = byte;
    }
    return has_changed;
}

void git_index_update_checksum(char *index, size_t length, size_t hash_bytes)
{
    char digits[DIGEST_TEXT_SIZE];
    const struct span content = {index, length - hash_bytes};
    if (hash_bytes == DIGEST_BYTES)
        digest_text(&content, 1, digits);
    else
        digest_sha1_text(&content, 1, digits);
    for (size_t i = 0; i < hash_bytes; i++)
        index[content.length + i] =
            (char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
}
