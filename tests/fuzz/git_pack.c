/*
 * Git's packs. No fuzzer gets past zlib's checksum and an object's id, so each line of the input
 * describes an object, and the pack is made here: a letter for its kind, a digit for its base, and
 * its bytes. Every sound object is read back, and a damaged pack gives the right bytes or none.
 */
#include "fuzz.h"

#include "base/fd.h"
#include "files/git/objects.h"

#include <string.h>
#include <zlib.h>

enum {
    MOST_OBJECTS = 10,
    ID_BYTES = 20,
    OFFSET_DELTA = 6,
    ID_DELTA = 7,
    BUDGET_BYTES = 64 << 20,
};

struct object {
    unsigned kind;
    struct object *base; /* perhaps a later one, or itself */
    struct span stored;
    enum git_type type; /* GIT_NONE unless it is sound */
    struct buffer content;
    struct git_id id;
    uint8_t id_bytes[ID_BYTES];
    size_t offset;
};

struct model {
    struct object objects[MOST_OBJECTS];
    size_t count;
};

/* gitformat-pack(5), "Deltified representation", byte by byte. */
static bool apply_delta(struct span base, struct span delta, struct buffer *out)
{
    const uint8_t *at = (const uint8_t *)delta.data;
    const uint8_t *end = at + delta.length;
    for (int sizes = 0; sizes < 2; sizes += *at++ < 0x80)
        if (at == end)
            return false;
    while (at < end) {
        unsigned order = *at++;
        uint64_t fields = 0;
        for (unsigned bit = 0; order & 0x80 && bit < 7; bit++) {
            if (order >> bit & 1 && at == end)
                return false;
            fields |= order >> bit & 1 ? (uint64_t)*at++ << 8 * bit : 0;
        }
        size_t length = order < 0x80 ? order : fields >> 32 ? fields >> 32 : 0x10000;
        struct span from = order < 0x80 ? (struct span){(const char *)at, (size_t)(end - at)}
                                        : span_from(base, (uint32_t)fields);
        if (length > from.length)
            return false;
        buffer_add(out, from.data, length);
        at += order < 0x80 ? order : 0;
    }
    return !out->failed;
}

static void resolve(struct object *object, size_t number)
{
    static const struct git_id like = {"0000000000000000000000000000000000000000"};
    if (object->kind >= GIT_COMMIT && object->kind <= GIT_TAG) {
        object->type = (enum git_type)object->kind;
        buffer_add_span(&object->content, object->stored);
    } else if (object->kind >= OFFSET_DELTA && object->base < object &&
               apply_delta(buffer_span(&object->base->content), object->stored, &object->content)) {
        object->type = object->base->type;
    }
    if (object->type)
        git_id_compute(object->type, buffer_span(&object->content), &like, &object->id);
    else
        text_format(object->id.hex, sizeof object->id.hex, "%02zx%038d", number, 0);
    for (size_t i = 0; i < ID_BYTES; i++)
        object->id_bytes[i] = (uint8_t)strtoul(
            (char[]){object->id.hex[2 * i], object->id.hex[2 * i + 1], '\0'}, NULL, 16);
}

static void read_model(struct span input, struct model *model)
{
    for (struct span line; model->count < MOST_OBJECTS && span_next_word(&input, "\n", &line);) {
        struct object *object = &model->objects[model->count];
        object->kind = line.data[0] & 7;
        object->base = &model->objects[line.length > 1 ? (line.data[1] & 15) % MOST_OBJECTS : 0];
        object->stored = span_from(line, 2);
        resolve(object, model->count++);
    }
}

static void add_distance(struct buffer *pack, size_t distance, unsigned more)
{
    if (distance >> 7)
        add_distance(pack, (distance >> 7) - 1, 0x80);
    buffer_add_u8(pack, (distance & 0x7f) | more);
}

static void add_object(struct buffer *pack, struct object *object)
{
    object->offset = buffer_length(pack);
    buffer_add_u8(pack, 0x80 | object->kind << 4 | (object->stored.length & 15));
    buffer_add_u8(pack, object->stored.length >> 4 & 0x7f);
    if (object->kind == OFFSET_DELTA)
        add_distance(pack, object->base < object ? object->offset - object->base->offset : 0, 0);
    if (object->kind == ID_DELTA)
        buffer_add(pack, object->base->id_bytes, ID_BYTES);
    uLongf length = compressBound(object->stored.length);
    char *room = buffer_reserve(pack, length);
    REQUIRE(room && compress2((Bytef *)room, &length, (const Bytef *)object->stored.data,
                              object->stored.length, Z_NO_COMPRESSION) == Z_OK);
    buffer_commit(pack, length);
}

/* Of objects with one id, the first counts. Every second offset is in the table of large ones. */
static void write_index(const struct model *model, struct buffer *index)
{
    const struct object *sorted[MOST_OBJECTS];
    size_t count = 0;
    for (const char *last = "";; last = sorted[count++]->id.hex) {
        const struct object *next = NULL;
        for (const struct object *each = model->objects; each < model->objects + model->count;
             each++)
            if (strcmp(each->id.hex, last) > 0 && (!next || strcmp(each->id.hex, next->id.hex) < 0))
                next = each;
        if (!next)
            break;
        sorted[count] = next;
    }
    buffer_add(index, "\377tOc\0\0\0\2", 8);
    for (size_t byte = 0, below = 0; byte < 256; add_u32(index, below), byte++)
        while (below < count && sorted[below]->id_bytes[0] == byte)
            below++;
    for (size_t i = 0; i < count; i++)
        buffer_add(index, sorted[i]->id_bytes, ID_BYTES);
    for (size_t i = 0; i < 2 * count; i++)
        add_u32(index, i < count ? 0 : i % 2 ? 0x80000000 + i - count : sorted[i - count]->offset);
    for (size_t i = 0; i < 2 * count; i++)
        add_u32(index, i % 2 ? sorted[i / 2]->offset : 0);
}

static int file_with(const struct buffer *bytes)
{
    int fd = system_memory_file("pack");
    REQUIRE(fd >= 0 && fd_write_all(fd, buffer_span(bytes).data, buffer_length(bytes)));
    return fd;
}

static void read_back(const struct model *model, const struct buffer *index,
                      const struct buffer *data, bool is_damaged)
{
    AUTO_CLOSE int index_file = file_with(index);
    AUTO_CLOSE int data_file = file_with(data);
    struct git_pack pack = {index_file, data_file};
    for (const struct object *each = model->objects; each < model->objects + model->count; each++) {
        struct git_objects objects = {-1, &pack, 1, {each->type ? BUDGET_BYTES : 1 << 16}};
        AUTO_BUFFER struct buffer content = {0};
        enum git_type type = git_objects_read(&objects, &each->id, &content);
        REQUIRE(type == each->type || (is_damaged && !type));
        REQUIRE(!type || same_content(&content, &each->content));
    }
}

void fuzz_git_pack(struct span input)
{
    struct model model = {0};
    AUTO_BUFFER struct buffer index = {0};
    AUTO_BUFFER struct buffer data = {0};
    read_model(input, &model);
    buffer_add(&data, "PACK\0\0\0\2\0\0\0\0", 12);
    for (size_t i = 0; i < model.count; i++)
        add_object(&data, &model.objects[i]);
    write_index(&model, &index);
    read_back(&model, &index, &data, false);
    struct buffer *damaged = choice_from(input, 3) ? &data : &index;
    size_t bit = choice_from(input, 8 * buffer_length(damaged));
    ((uint8_t *)buffer_bytes(damaged))[bit / 8] ^= (uint8_t)(1U << bit % 8);
    read_back(&model, &index, &data, true);
    for (size_t i = 0; i < model.count; i++)
        buffer_clear(&model.objects[i].content);
}
