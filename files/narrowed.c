#include "files/narrowed.h"

#include "base/path.h"

#include <string.h>

bool narrowed_is_scratch(const struct view_entry *entry)
{
    return entry->kind == VIEW_SCRATCH &&
           (!strcmp(entry->path, "/tmp") || !strcmp(entry->path, "/var/tmp") ||
            !strcmp(entry->path, "/dev/shm"));
}

static bool stays_writable(const struct view_entry *holder)
{
    return narrowed_is_scratch(holder) || holder->kind == VIEW_DEVICES ||
           holder->kind == VIEW_PROCESSES || holder->is_device;
}

/* A held path is protected in the view, and then the tree around it tells. */
static bool reaches_host(const struct view_entry *holder)
{
    return view_writes_host(holder) || holder->is_protected;
}

bool narrowed_limits_files(const struct narrowed *narrowed)
{
    bool limits = false;
    for (size_t i = 0; i < narrowed->count; i++) {
        const struct strings *of = narrowed->layers[i].of;
        limits |= narrowed->layers[i].limits_writes || of[NARROWED_HIDE].count ||
                  of[NARROWED_PROTECT].count || of[NARROWED_HIDE_GLOBS].count ||
                  of[NARROWED_PROTECT_GLOBS].count;
    }
    return limits;
}

bool narrowed_limits_write(const struct narrowed *narrowed, const struct view *view,
                           const char *path)
{
    const struct view_entry *holder = view_at(view, path);
    for (size_t i = 0; i < narrowed->count && !stays_writable(holder); i++) {
        const struct narrowed_layer *layer = &narrowed->layers[i];
        if (layer->limits_writes && (!layer->keeps_home || reaches_host(holder)) &&
            !path_is_within_any(path, &layer->of[NARROWED_WRITE]))
            return true;
    }
    return false;
}

const char *narrowed_find(const struct narrowed *narrowed, enum narrowed_list list,
                          const char *path, bool or_below)
{
    for (size_t l = 0; l < narrowed->count; l++) {
        const struct strings *paths = &narrowed->layers[l].of[list];
        for (size_t i = 0; i < paths->count; i++)
            if (path_is_within(path, paths->items[i]) ||
                (or_below && path_is_within(paths->items[i], path)))
                return paths->items[i];
    }
    return NULL;
}

void narrowed_transfer(struct codec *codec, struct narrowed *narrowed)
{
    size_t first = codec->is_reading ? narrowed->count : 0;
    size_t count = narrowed->count;
    CODEC_VALUE(codec, count);
    codec->failed |= count > NARROWED_MOST_LAYERS - first;
    for (size_t i = first; !codec->failed && i < first + count; i++) {
        struct narrowed_layer *layer = &narrowed->layers[i];
        narrowed->count += codec->is_reading;
        for (size_t list = 0; list < NARROWED_LISTS; list++)
            codec_strings(codec, &layer->of[list]);
        CODEC_VALUE(codec, layer->limits_writes);
        CODEC_VALUE(codec, layer->limits_sockets);
        CODEC_VALUE(codec, layer->keeps_home);
    }
    command_sets_transfer(codec, &narrowed->commands);
}

bool narrowed_append(struct narrowed *narrowed, const struct narrowed *more)
{
    AUTO_CODEC struct codec codec = {0};
    narrowed_transfer(&codec, (struct narrowed *)more);
    codec.is_reading = true;
    narrowed_transfer(&codec, narrowed);
    return !codec.failed;
}

void narrowed_clear(struct narrowed *narrowed)
{
    for (size_t i = 0; i < narrowed->count; i++)
        for (size_t list = 0; list < NARROWED_LISTS; list++)
            strings_clear(&narrowed->layers[i].of[list]);
    command_sets_clear(&narrowed->commands);
    *narrowed = (struct narrowed){0};
}
