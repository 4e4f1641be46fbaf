#include "files/git/objects.h"

#include "base/digest.h"
#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"

#include <string.h>

enum {
    SHA1_DIGITS = 40,
    MOST_PACKS = 256,
    BUDGET_BYTES = 512 << 20, /* about two seconds */
};

static const char hex_digits[] = "0123456789abcdef";
static const char *const type_names[] = {
    [GIT_COMMIT] = "commit", [GIT_TREE] = "tree", [GIT_BLOB] = "blob", [GIT_TAG] = "tag"};

bool git_id_parse(struct span text, struct git_id *id)
{
    size_t length = 0;
    while (length < text.length && text.data[length] && strchr(hex_digits, text.data[length]))
        length++;
    return (length == SHA1_DIGITS || length == sizeof id->hex - 1) &&
           text_format(id->hex, sizeof id->hex, "%.*s", (int)length, text.data);
}

void git_id_compute(enum git_type type, struct span content, const struct git_id *like,
                    struct git_id *id)
{
    char header[32];
    text_format(header, sizeof header, "%s %zu", type_names[type], content.length);
    const struct span parts[] = {{header, strlen(header) + 1}, content};
    if (strlen(like->hex) == SHA1_DIGITS)
        digest_sha1_text(parts, COUNT_OF(parts), id->hex);
    else
        digest_text(parts, COUNT_OF(parts), id->hex);
}

static void add_pack(struct git_objects *objects, const char *index_name)
{
    char path[PATH_MAX];
    struct git_pack *packs = array_grow(objects->packs, objects->pack_count, sizeof *packs);
    if (!packs)
        return;
    objects->packs = packs;
    struct git_pack *pack = &packs[objects->pack_count++];
    int stem = (int)(strlen(index_name) - strlen(".idx"));
    text_format(path, sizeof path, "pack/%.*s.idx", stem, index_name);
    pack->index = folder_open_file(objects->folder, path);
    text_format(path, sizeof path, "pack/%.*s.pack", stem, index_name);
    pack->data = folder_open_file(objects->folder, path);
}

void git_objects_open(struct git_objects *objects, const char *common_folder)
{
    char path[PATH_MAX];
    *objects = (struct git_objects){.folder = path_join(path, common_folder, "objects/pack")
                                                  ? folder_open_parent(AT_FDCWD, path)
                                                  : -1,
                                    .budget = {BUDGET_BYTES}};
    AUTO_FOLDER DIR *packs = objects->folder < 0 ? NULL : folder_open(objects->folder, "pack");
    for (struct folder_entry entry; objects->pack_count < MOST_PACKS && folder_next(packs, &entry);)
        if (text_ends_with(entry.name, ".idx"))
            add_pack(objects, entry.name);
}

static enum git_type read_loose(struct git_objects *objects, const struct git_id *id,
                                struct buffer *content)
{
    char path[sizeof id->hex + 1];
    text_format(path, sizeof path, "%.2s/%s", id->hex, id->hex + 2);
    AUTO_CLOSE int fd = objects->folder < 0 ? -1 : folder_open_file(objects->folder, path);
    if (fd < 0 || !git_inflate(fd, 0, &objects->budget, content))
        return GIT_NONE;
    struct span all = buffer_span(content);
    size_t header = strnlen(all.data, all.length);
    for (enum git_type type = GIT_COMMIT; header < all.length && type <= GIT_TAG; type++) {
        if (text_starts_with(all.data, type_names[type])) {
            buffer_consume(content, header + 1);
            return type;
        }
    }
    return GIT_NONE;
}

static struct span id_bytes(const struct git_id *id, char bytes[DIGEST_BYTES])
{
    size_t length = strlen(id->hex) / 2;
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)((strchr(hex_digits, id->hex[2 * i]) - hex_digits) << 4 |
                          (strchr(hex_digits, id->hex[2 * i + 1]) - hex_digits));
    return (struct span){bytes, length};
}

enum git_type git_objects_read(struct git_objects *objects, const struct git_id *id,
                               struct buffer *content)
{
    char bytes[DIGEST_BYTES];
    enum git_type type = read_loose(objects, id, content);
    for (size_t i = 0; !type && i < objects->pack_count; i++)
        type = git_pack_read(&objects->packs[i], id_bytes(id, bytes), &objects->budget, content);
    struct git_id actual = {""};
    if (type)
        git_id_compute(type, buffer_span(content), id, &actual);
    return strcmp(actual.hex, id->hex) ? GIT_NONE : type;
}

void git_objects_close(struct git_objects *objects)
{
    for (size_t i = 0; i < objects->pack_count; i++) {
        fd_close(&objects->packs[i].index);
        fd_close(&objects->packs[i].data);
    }
    free(objects->packs);
    fd_close(&objects->folder);
    *objects = (struct git_objects){.folder = -1};
}
