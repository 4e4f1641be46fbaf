/* With pread and not mmap, because a jail can shorten a file at any time. */
#include "files/git/pack.h"

#include "base/cursor.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    LARGEST_OBJECT = 16 << 20,
    LONGEST_CHAIN = 4095, /* of deltas; git makes none longer */
    COST_OF_A_READ = 256, /* in bytes of the budget */
    LONGEST_ID = 32,
    TYPE_OFFSET_DELTA = 6,
    TYPE_ID_DELTA = 7,
    FAN_OUT_AT = 8,
    IDS_AT = FAN_OUT_AT + 256 * 4,
};

static void reset(struct buffer *out)
{
    buffer_clear(out);
    *out = (struct buffer){.limit = LARGEST_OBJECT};
}

static struct cursor read_at(int fd, off_t at, char *bytes, size_t size, struct git_budget *budget)
{
    ssize_t length = budget->bytes > 0 ? pread(fd, bytes, size, at) : 0;
    budget->bytes -= COST_OF_A_READ + LARGER(length, 0);
    return (struct cursor){{bytes, (size_t)LARGER(length, 0)}, false};
}

bool git_inflate(int fd, off_t at, struct git_budget *budget, struct buffer *out)
{
    char input[1024];
    unsigned char output[16384];
    z_stream stream = {0};
    reset(out);
    int status = inflateInit(&stream);
    while (status == Z_OK && !out->failed) {
        if (!stream.avail_in) {
            stream.next_in = (unsigned char *)input;
            stream.avail_in = (unsigned)read_at(fd, at, input, sizeof input, budget).rest.length;
            at += stream.avail_in;
        }
        stream.next_out = output;
        stream.avail_out = sizeof output;
        status = inflate(&stream, Z_NO_FLUSH);
        buffer_add(out, output, sizeof output - stream.avail_out);
    }
    inflateEnd(&stream);
    budget->bytes -= (int64_t)buffer_length(out);
    return status == Z_STREAM_END && !out->failed;
}

static void skip_size(struct cursor *cursor)
{
    while (cursor_number(cursor, 1) & 0x80)
        continue;
}

/* A little-endian number, of which only the bytes that `present` has a bit for are stored. */
static size_t read_sparse(struct cursor *cursor, uint32_t present)
{
    size_t number = 0;
    for (unsigned shift = 0; present; present >>= 1, shift += 8)
        number |= present & 1 ? (size_t)cursor_number(cursor, 1) << shift : 0;
    return number;
}

bool git_delta_apply(struct span base, struct span delta, struct buffer *out)
{
    struct cursor cursor = {delta, false};
    reset(out);
    skip_size(&cursor); /* the object's id vouches for both sizes */
    skip_size(&cursor);
    while (cursor.rest.length && !cursor.ran_out && !out->failed) {
        uint32_t order = cursor_number(&cursor, 1);
        if (!(order & 0x80)) {
            buffer_add_span(out, cursor_take(&cursor, order));
            continue;
        }
        struct span from = span_from(base, read_sparse(&cursor, order & 0xf));
        size_t length = read_sparse(&cursor, order >> 4 & 7);
        length = length ? length : 0x10000;
        if (length > from.length)
            return false;
        buffer_add(out, from.data, length);
    }
    return !cursor.ran_out && !out->failed;
}

static off_t index_number(const struct git_pack *pack, off_t at, struct git_budget *budget)
{
    char bytes[4];
    struct cursor cursor = read_at(pack->index, at, bytes, sizeof bytes, budget);
    return cursor_number(&cursor, sizeof bytes);
}

static off_t offset_of(const struct git_pack *pack, off_t position, off_t id_length,
                       struct git_budget *budget)
{
    const off_t is_large = 0x80000000;
    off_t count = index_number(pack, IDS_AT - 4, budget);
    off_t offsets_at = IDS_AT + count * (id_length + 4);
    off_t offset = index_number(pack, offsets_at + 4 * position, budget);
    if (!(offset & is_large))
        return offset;
    off_t at = offsets_at + 4 * count + 8 * (offset - is_large);
    return (index_number(pack, at, budget) & 0xffffff) << 32 | index_number(pack, at + 4, budget);
}

/* 0 if the pack lacks the object. */
static off_t find(const struct git_pack *pack, struct span id, struct git_budget *budget)
{
    off_t first_byte = (unsigned char)id.data[0];
    off_t low = first_byte ? index_number(pack, FAN_OUT_AT + 4 * (first_byte - 1), budget) : 0;
    off_t high = index_number(pack, FAN_OUT_AT + 4 * first_byte, budget);
    while (low < high) {
        char bytes[LONGEST_ID];
        off_t middle = (low + high) / 2;
        off_t at = IDS_AT + middle * (off_t)id.length;
        if (read_at(pack->index, at, bytes, id.length, budget).rest.length != id.length)
            return 0;
        int order = memcmp(id.data, bytes, id.length);
        if (!order)
            return offset_of(pack, middle, (off_t)id.length, budget);
        low = order > 0 ? middle + 1 : low;
        high = order > 0 ? high : middle;
    }
    return 0;
}

static off_t read_distance(struct cursor *cursor)
{
    uint32_t byte = cursor_number(cursor, 1);
    off_t distance = byte & 0x7f;
    for (int count = 1; byte & 0x80 && count < 8; count++) {
        byte = cursor_number(cursor, 1);
        distance = (distance + 1) << 7 | (byte & 0x7f);
    }
    return distance;
}

/* Moves `at` to the object's compressed bytes. For a delta, `base` gets where its base is. */
static uint32_t read_header(const struct git_pack *pack, size_t id_length, off_t *at, off_t *base,
                            struct git_budget *budget)
{
    char bytes[16 + LONGEST_ID];
    struct cursor cursor = read_at(pack->data, *at, bytes, sizeof bytes, budget);
    uint32_t first = cursor_number(&cursor, 1);
    uint32_t type = first >> 4 & 7;
    if (first & 0x80)
        skip_size(&cursor);
    struct span id = cursor_take(&cursor, type == TYPE_ID_DELTA ? id_length : 0);
    if (type == TYPE_OFFSET_DELTA)
        *base = *at - read_distance(&cursor);
    if (cursor.ran_out)
        return GIT_NONE;
    if (type == TYPE_ID_DELTA)
        *base = find(pack, id, budget);
    *at += cursor.rest.data - bytes;
    return type;
}

static bool apply_delta_at(const struct git_pack *pack, off_t at, struct git_budget *budget,
                           struct buffer *content)
{
    AUTO_BUFFER struct buffer delta = {0};
    AUTO_BUFFER struct buffer base = *content;
    *content = (struct buffer){0};
    budget->bytes -= (int64_t)buffer_length(&base) / 8; /* copying is cheaper than inflating */
    return git_inflate(pack->data, at, budget, &delta) &&
           git_delta_apply(buffer_span(&base), buffer_span(&delta), content);
}

enum git_type git_pack_read(const struct git_pack *pack, struct span id, struct git_budget *budget,
                            struct buffer *out)
{
    off_t chain[LONGEST_CHAIN + 1];
    size_t count = 0;
    uint32_t type = TYPE_ID_DELTA;
    for (off_t next = find(pack, id, budget);
         next > 0 && type >= TYPE_OFFSET_DELTA && count < COUNT_OF(chain); count++) {
        chain[count] = next;
        type = read_header(pack, id.length, &chain[count], &next, budget);
    }
    bool is_read = type >= GIT_COMMIT && type <= GIT_TAG &&
                   git_inflate(pack->data, chain[--count], budget, out);
    while (is_read && count)
        is_read = apply_delta_at(pack, chain[--count], budget, out);
    return is_read ? (enum git_type)type : GIT_NONE;
}
