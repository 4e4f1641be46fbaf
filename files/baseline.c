/* The file holds, for each change, its kind and path, NUL, the state of the host's side, NUL. */
#include "files/baseline.h"

#include "base/fd.h"
#include "base/map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_BYTES = 1 << 30
};

struct baseline {
    struct buffer content;
    struct map states;
};

struct entry {
    char key[PATH_MAX + 1];
    char state[96];
};

static void describe(const struct change *change, struct entry *entry)
{
    text_format(entry->key, sizeof entry->key, "%c%s", "AMD"[change->kind], change -> path);
    text_format(entry->state, sizeof entry->state, "%o %ju %jd.%ld", change->old_mode,
                (uintmax_t)change->old_inode, (intmax_t)change->old_time.tv_sec,
                change->old_time.tv_nsec);
}

static bool load(struct baseline *baseline, const struct layer *layer, struct error *err)
{
    char path[PATH_MAX];
    *baseline = (struct baseline){.content.limit = MOST_BYTES};
    if (!path_join(path, layer->path, "baseline") ||
        (!file_read(AT_FDCWD, path, &baseline->content) && errno != ENOENT))
        return fail_errno(err, "cannot read %s", path);
    for (struct span rest = buffer_span(&baseline->content);;) {
        struct span key = {rest.data, strnlen(rest.data, rest.length)};
        rest = span_from(rest, key.length + 1);
        size_t length = strnlen(rest.data, rest.length);
        if (length == rest.length)
            return true;
        if (!map_add(&baseline->states, key, (void *)rest.data))
            return fail_memory(err);
        rest = span_from(rest, length + 1);
    }
}

static void clear(struct baseline *baseline)
{
    map_clear(&baseline->states, NULL);
    buffer_clear(&baseline->content);
}

static bool store(const struct layer *layer, const struct buffer *content, struct error *err)
{
    AUTO_CLOSE int folder = open(layer->path, O_PATH | O_CLOEXEC);
    AUTO_CLOSE int fd =
        folder < 0 ? -1
                   : openat(folder, "baseline.new", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return (fd >= 0 && !content->failed &&
            fd_write_all(fd, buffer_span(content).data, buffer_length(content)) &&
            renameat(folder, "baseline.new", folder, "baseline") == 0) ||
           fail_errno(err, "cannot write in %s", layer->path);
}

bool baseline_update(const struct layer *layer, const char *workspace,
                     const struct timespec *started, struct error *err)
{
    struct baseline baseline = {0};
    struct changes changes;
    AUTO_BUFFER struct buffer content = {.limit = MOST_BYTES};
    bool read = changes_read(&changes, layer, workspace, err) && load(&baseline, layer, err);
    for (size_t i = 0; read && i < changes.count; i++) {
        struct entry entry;
        describe(&changes.items[i], &entry);
        const char *state = map_get(&baseline.states, span_of(entry.key));
        if (!state && started)
            state = time_is_before(*started, changes.items[i].old_time) ? "changed during the run"
                                                                        : entry.state;
        if (state)
            buffer_format(&content, "%s%c%s%c", entry.key, '\0', state, '\0');
    }
    clear(&baseline);
    changes_clear(&changes);
    return read && store(layer, &content, err);
}

bool baseline_find_conflicts(struct changes *changes, const struct layer *layer, struct error *err)
{
    struct baseline baseline;
    bool read = load(&baseline, layer, err);
    for (size_t i = 0; read && i < changes->count; i++) {
        struct entry entry;
        describe(&changes->items[i], &entry);
        const char *state = map_get(&baseline.states, span_of(entry.key));
        changes->items[i].conflicts = !state || strcmp(state, entry.state) != 0;
    }
    clear(&baseline);
    return read;
}
