#include "files/apply/fingerprint.h"

#include "base/digest.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/apply/changes.h"
#include "files/git/index.h"
#include "files/git/path.h"

#include <errno.h>
#include <string.h>

static const struct fingerprint unreadable = {""};
static const struct fingerprint no_such_ref = {"none"};

struct chain {
    uint8_t digest[DIGEST_BYTES];
};

static void chain_add(struct chain *chain, const void *bytes, size_t length)
{
    struct span parts[] = {{(const char *)chain->digest, DIGEST_BYTES}, {bytes, length}};
    digest_bytes(parts, COUNT_OF(parts), chain->digest);
}

static struct fingerprint chain_end(const struct chain *chain)
{
    struct fingerprint print;
    text_hex(print.text, chain->digest, sizeof print.text / 2);
    return print;
}

static struct fingerprint of_link(int folder, const char *path)
{
    char target[PATH_MAX];
    struct chain chain = {{1}};
    AUTO_CLOSE int dir = folder_open_parent(folder, path);
    ssize_t length = dir < 0 ? -1 : readlinkat(dir, path_basename(path), target, sizeof target);
    if (length < 0)
        return unreadable;
    chain_add(&chain, target, (size_t)length);
    return chain_end(&chain);
}

static struct fingerprint of_content(int folder, const char *path)
{
    AUTO_CLOSE int fd = changes_open(folder, path);
    if (fd < 0)
        return errno == ELOOP ? of_link(folder, path) : unreadable;
    char bytes[65536];
    struct chain chain = {{0}};
    ssize_t length;
    while ((length = read(fd, bytes, sizeof bytes)) > 0)
        chain_add(&chain, bytes, (size_t)length);
    return length < 0 ? unreadable : chain_end(&chain);
}

static void add_entry(const struct git_index_entry *entry, void *context)
{
    buffer_format(context, "%o %x %s%c", entry->mode, entry->flags, entry->path, '\0');
    buffer_add_span(context, entry->object);
}

static struct fingerprint of_index(int folder, const char *path)
{
    AUTO_BUFFER struct buffer index = {.limit = CHANGES_MOST_BYTES};
    AUTO_BUFFER struct buffer entries = {.limit = CHANGES_MOST_BYTES};
    if (!changes_read_file(folder, path, &index) ||
        !git_index_read(buffer_span(&index), add_entry, &entries) || entries.failed)
        return of_content(folder, path);
    struct chain chain = {{2}};
    chain_add(&chain, buffer_span(&entries).data, buffer_length(&entries));
    return chain_end(&chain);
}

/* A line is "OBJECT NAME". Comments and peeled tags give no name that starts with "refs/". */
static bool load_packed_refs(struct fingerprint_source *source, const char *path)
{
    if (source->packed_path && !strcmp(source->packed_path, path))
        return true;
    fingerprint_source_clear(source);
    source->packed_refs.limit = CHANGES_MOST_BYTES;
    if (!changes_read_file(source->folder, path, &source->packed_refs) && errno != ENOENT)
        return false;
    struct span line;
    for (struct span rest = buffer_span(&source->packed_refs);
         span_next_word(&rest, "\n", &line);) {
        struct span name = span_from(line, span_find(line, " ") + 1);
        if (name.length && !map_get(&source->packed, name) &&
            !map_add(&source->packed, name, (void *)line.data))
            return false;
    }
    source->packed_path = strdup(path);
    return true;
}

struct fingerprint fingerprint_of_packed_ref(struct fingerprint_source *source, const char *path)
{
    char text[PATH_MAX];
    size_t store = git_path_of(path).store_length;
    if (!text_format(text, sizeof text, "%.*spacked-refs", (int)store, path) ||
        !load_packed_refs(source, text))
        return unreadable;
    const char *line = map_get(&source->packed, span_of(path + store));
    if (!line)
        return no_such_ref;
    size_t length = 0;
    while (line[length] != ' ')
        length++;
    text_format(text, sizeof text, "%.*s\n", (int)length, line); /* as the loose ref would be */
    struct chain chain = {{0}};
    chain_add(&chain, text, strlen(text));
    return chain_end(&chain);
}

struct fingerprint fingerprint_of(struct fingerprint_source *source, const char *path)
{
    enum git_role role = git_path_of(path).role;
    if (role == GIT_ROLE_INDEX)
        return of_index(source->folder, path);
    struct fingerprint print = of_content(source->folder, path);
    if (role == GIT_ROLE_REF && !print.text[0] && (errno == ENOENT || errno == ENOTDIR))
        return fingerprint_of_packed_ref(source, path);
    return print;
}

struct fingerprint fingerprint_of_head(struct fingerprint_source *source, const char *index)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%.*sHEAD", (int)(path_basename(index) - index), index);
    return of_content(source->folder, path);
}

bool fingerprint_equals(struct fingerprint a, struct fingerprint b)
{
    return a.text[0] && !strcmp(a.text, b.text);
}

void fingerprint_source_clear(struct fingerprint_source *source)
{
    buffer_clear(&source->packed_refs);
    map_clear(&source->packed, NULL);
    free(source->packed_path);
    *source = (struct fingerprint_source){.folder = source->folder};
}
