/* The mark has two fields for each change, which end in NUL: its path, and the host's file. */
#include "files/held/staged.h"

#include "base/fd.h"

#include <string.h>

enum {
    DESCRIPTION_SIZE = 64,
    LARGEST_MARK = 4 << 20,
};

static void describe_hosts(const struct held_copy *copy, const char *path,
                           char description[DESCRIPTION_SIZE])
{
    char whole[PATH_MAX];
    struct stat status;
    if (!text_format(whole, sizeof whole, "%s%s", copy->name, path) ||
        fstatat(copy->host, whole, &status, AT_SYMLINK_NOFOLLOW) < 0)
        status = (struct stat){0};
    text_format(description, DESCRIPTION_SIZE, "%ju %jd.%ld", (uintmax_t)status.st_ino,
                (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

static bool write_mark(const struct held_copy *copy, const struct buffer *mark)
{
    const struct snapshot_item item = {(char *)"", S_IFREG | 0600, .content = buffer_span(mark)};
    return buffer_length(mark) && !mark->failed
               ? snapshot_write(copy->folder, HELD_STAGED, &item, 0)
               : held_copy_mark(copy, HELD_STAGED, false);
}

void held_staged_note(const struct held_copy *copy, const struct held_index *index,
                      const struct snapshot *base, const struct snapshot *jail)
{
    AUTO_BUFFER struct buffer mark = {.limit = LARGEST_MARK};
    struct snapshot_change change;
    for (size_t at = 0; snapshot_next_change(base, jail, &at, &change);) {
        char hosts[DESCRIPTION_SIZE];
        describe_hosts(copy, change.path, hosts);
        if (!held_index_has(index, change.path, change.old))
            buffer_format(&mark, "%s%c%s%c", change.path, '\0', hosts, '\0');
    }
    (void)!write_mark(copy, &mark); /* without it, the change just stays held */
}

static const char *next_field(struct span *rest)
{
    const char *field = rest->data;
    *rest = span_from(*rest, strlen(field) + 1);
    return field;
}

/* A file that git has not written anew was only unstaged, or staged by the user. */
bool held_staged_take_undone(const struct held_copy *copy, const struct snapshot *base,
                             struct strings *paths)
{
    AUTO_SNAPSHOT struct snapshot mark = {0};
    AUTO_HELD_INDEX struct held_index index = {.folder = -1};
    AUTO_BUFFER struct buffer left = {.limit = LARGEST_MARK};
    if (copy->has_moved || !snapshot_read(&mark, copy->folder, HELD_STAGED) || !mark.count ||
        !held_index_open(&index, copy->root))
        return true;
    for (struct span rest = mark.items->content; rest.length;) {
        const char *path = next_field(&rest);
        const char *before = next_field(&rest);
        const struct snapshot_item *file = snapshot_file(base, path);
        char hosts[DESCRIPTION_SIZE];
        describe_hosts(copy, path, hosts);
        if (!held_index_has(&index, path, file))
            buffer_format(&left, "%s%c%s%c", path, '\0', before, '\0');
        else if ((!file || strcmp(hosts, before) != 0) && !strings_add(paths, path))
            return false;
    }
    return buffer_length(&left) == mark.items->content.length || write_mark(copy, &left);
}

uint64_t held_staged_stamp(const struct held_copy *copy)
{
    return held_copy_has(copy, HELD_STAGED) ? held_index_stamp(copy->root) : 1;
}
