/*
 * The file is a sequence of fields that each end in NUL. A record is "=" and a path, the stamp, and
 * the two fingerprints. Up to version 0.2.0 it was "A", "M" or "D" and a path, and the stamp.
 */
#include "files/apply/host_state.h"

#include "base/atomic_file.h"
#include "base/fd.h"
#include "files/git/path.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

struct record {
    struct host_state state; /* first, so that the map's values are states */
    char path[];
};

struct host_state host_state_of(const struct change *change)
{
    struct host_state state = {0};
    text_format(state.stamp, sizeof state.stamp, "%o %ju %jd.%ld", change->old_mode,
                (uintmax_t)change->old_inode, (intmax_t)change->old_changed.tv_sec,
                change->old_changed.tv_nsec);
    return state;
}

struct fingerprint host_state_place(struct fingerprint_source *host, const struct change *change)
{
    if (git_path_of(change->path).role == GIT_ROLE_INDEX)
        return fingerprint_of_head(host, change->path);
    struct fingerprint place;
    text_format(place.text, sizeof place.text, "%ju", (uintmax_t)change->old_folder_inode);
    return place;
}

bool host_state_is_known(const struct host_state *state)
{
    return isdigit((unsigned char)state->stamp[0]);
}

mode_t host_state_mode(const struct host_state *state)
{
    return (mode_t)strtoul(state->stamp, NULL, 8);
}

bool host_states_add(struct map *states, const char *path, const struct host_state *state)
{
    if (map_get(states, span_of(path)))
        return true;
    struct record *record = malloc(sizeof *record + strlen(path) + 1);
    if (!record)
        return false;
    record->state = *state;
    memcpy(record->path, path, strlen(path) + 1);
    if (map_add(states, span_of(path), record))
        return true;
    free(record);
    return false;
}

void host_states_remove(struct map *states, const char *path)
{
    free(map_get(states, span_of(path)));
    map_remove(states, span_of(path));
}

static bool take_field(struct span *rest, char *field, size_t size)
{
    size_t length = strnlen(rest->data, rest->length);
    if (length == rest->length || length >= size)
        return false;
    memcpy(field, rest->data, length + 1);
    *rest = span_from(*rest, length + 1);
    return true;
}

static bool take_fingerprint(struct span *rest, struct fingerprint *print)
{
    return take_field(rest, print->text, sizeof print->text);
}

/* What follows a damaged record stays unknown, and so conflicts. */
bool host_states_load(struct map *states, int layer)
{
    AUTO_BUFFER struct buffer content = {.limit = CHANGES_MOST_BYTES};
    if (!file_read(layer, "baseline", &content))
        return errno == ENOENT;
    for (struct span rest = buffer_span(&content);;) {
        char key[PATH_MAX + 1];
        struct host_state state = {0};
        if (!take_field(&rest, key, sizeof key) || !key[0] ||
            !take_field(&rest, state.stamp, sizeof state.stamp) ||
            (key[0] == '=' &&
             !(take_fingerprint(&rest, &state.content) && take_fingerprint(&rest, &state.place))))
            return true;
        if (!host_states_add(states, key + 1, &state))
            return false;
    }
}

static void add_record(void *value, void *content)
{
    const struct record *record = value;
    buffer_format(content, "=%s%c%s%c%s%c%s%c", record->path, '\0', record->state.stamp, '\0',
                  record->state.content.text, '\0', record->state.place.text, '\0');
}

bool host_states_store(const struct map *states, int layer)
{
    AUTO_BUFFER struct buffer content = {.limit = CHANGES_MOST_BYTES};
    map_visit(states, add_record, &content);
    errno = ENOMEM;
    return !content.failed && atomic_file_write(layer, "baseline", 0600, buffer_span(&content));
}

void host_states_clear(struct map *states)
{
    map_clear(states, free);
}
