#include "files/git/merge.h"

#include "base/map.h"
#include "files/git/entries.h"
#include "files/git/keys.h"

#include <string.h>

enum side {
    BASE,
    CHANGED,
    TARGET,
    SIDE_COUNT,
};

/* The settings that change together. */
struct unit {
    struct buffer lines[SIDE_COUNT];
    bool has_url[SIDE_COUNT];
    bool is_unsafe, is_written, may_lose_url;
};

struct merge {
    const struct git_merge_filter *filter; /* NULL takes every change */
    struct git_entries sides[SIDE_COUNT];
    struct map units;
    bool failed, is_partial;
};

static struct unit *unit_of(struct merge *merge, const struct git_entry *entry)
{
    AUTO_FREE char *name = entry->subsection
                               ? text_new("%s\"%s", entry->section, entry->subsection)
                               : text_new("%s.%s", entry->section, entry->key ? entry->key : "");
    struct unit *unit = name ? map_get(&merge->units, span_of(name)) : NULL;
    if (unit)
        return unit;
    unit = name ? calloc(1, sizeof *unit) : NULL;
    if (unit && map_add(&merge->units, span_of(name), unit))
        return unit;
    free(unit);
    merge->failed = true;
    return NULL;
}

static void free_unit(void *value)
{
    struct unit *unit = value;
    for (size_t side = 0; side < SIDE_COUNT; side++)
        buffer_clear(&unit->lines[side]);
    free(unit);
}

static bool is_known_remote(const struct merge *merge, const char *remote)
{
    AUTO_FREE char *name = text_new("remote\"%s", remote);
    const struct unit *unit = name ? map_get(&merge->units, span_of(name)) : NULL;
    return unit && unit->has_url[TARGET];
}

/* What is removed counts too: without its core.hooksPath, git would run other hooks. */
static bool is_acceptable(const struct merge *merge, const struct git_entry *entry, enum side side)
{
    const char *value = entry->value ? entry->value : "";
    switch (git_key_classify(entry->section, entry->key, value)) {
    case GIT_KEY_HARMLESS:
        return true;
    case GIT_KEY_REMOTE_NAME:
        return side == BASE || is_known_remote(merge, value);
    case GIT_KEY_LOCAL_REMOTE:
        return side == BASE || merge->filter->accepts_local_remote(merge->filter->context, value);
    case GIT_KEY_WORK_TREE:
    case GIT_KEY_UNSAFE:
        break;
    }
    return false;
}

static void read_side(struct merge *merge, enum side side, struct span text)
{
    struct git_entries *entries = &merge->sides[side];
    merge->failed |= !git_entries_parse(entries, text);
    for (size_t i = 0; !merge->failed && i < entries->count; i++) {
        const struct git_entry *entry = &entries->items[i];
        struct unit *unit = entry->key ? unit_of(merge, entry) : NULL;
        if (!unit)
            continue;
        git_entry_format_setting(entry, &unit->lines[side]);
        merge->failed |= unit->lines[side].failed;
        unit->has_url[side] |= !strcmp(entry->section, "remote") && !strcmp(entry->key, "url");
        unit->is_unsafe |= merge->filter && side != TARGET && !is_acceptable(merge, entry, side);
    }
}

static bool is_still_named(const struct merge *merge, const char *remote)
{
    const struct git_entries *entries = &merge->sides[CHANGED];
    for (size_t i = 0; i < entries->count; i++) {
        const struct git_entry *entry = &entries->items[i];
        if (entry->value && !strcmp(entry->value, remote) &&
            git_key_classify(entry->section, entry->key, remote) == GIT_KEY_REMOTE_NAME)
            return true;
    }
    return false;
}

static void judge_removed_remotes(struct merge *merge)
{
    const struct git_merge_filter *filter = merge->filter;
    for (size_t i = 0; filter && filter->accepts_removal && i < merge->sides[BASE].count; i++) {
        const struct git_entry *entry = &merge->sides[BASE].items[i];
        struct unit *unit = entry->subsection && !entry->key ? unit_of(merge, entry) : NULL;
        if (unit && unit->has_url[BASE] && !unit->has_url[CHANGED] && !unit->is_unsafe)
            unit->may_lose_url = !is_still_named(merge, entry->subsection) &&
                                 filter->accepts_removal(filter->context, entry->subsection);
    }
}

static bool agree(const struct unit *unit, enum side a, enum side b)
{
    struct span first = buffer_span(&unit->lines[a]);
    struct span second = buffer_span(&unit->lines[b]);
    return first.length == second.length && !memcmp(first.data, second.data, first.length);
}

static bool is_taken(struct merge *merge, const struct unit *unit)
{
    if (!unit || agree(unit, BASE, CHANGED) || agree(unit, TARGET, CHANGED))
        return false;
    /* Git takes the name of a remote without a URL for a path, which the jail may have made. */
    bool loses_url =
        merge->filter && unit->has_url[BASE] && !unit->has_url[CHANGED] && !unit->may_lose_url;
    bool can_be_taken = agree(unit, BASE, TARGET) && !unit->is_unsafe && !loses_url;
    merge->is_partial |= !can_be_taken;
    return can_be_taken;
}

static void end_line(struct buffer *out)
{
    struct span written = buffer_span(out);
    if (written.length && written.data[written.length - 1] != '\n')
        buffer_add_u8(out, '\n');
}

static void write_once(struct unit *unit, struct buffer *out)
{
    end_line(out);
    if (!unit->is_written)
        buffer_add_span(out, buffer_span(&unit->lines[CHANGED]));
    unit->is_written = true;
}

static void rewrite_target(struct merge *merge, struct span text, struct buffer *out)
{
    for (size_t i = 0; i < merge->sides[TARGET].count; i++) {
        const struct git_entry *entry = &merge->sides[TARGET].items[i];
        struct unit *unit = unit_of(merge, entry);
        if (!is_taken(merge, unit) || (!entry->key && buffer_length(&unit->lines[CHANGED])))
            continue;
        size_t before = (size_t)(entry->text.data - text.data);
        buffer_add(out, text.data, before);
        text = span_from(text, before + entry->text.length);
        write_once(unit, out);
    }
    buffer_add_span(out, text);
}

static void append_new(struct merge *merge, struct buffer *out)
{
    bool has_header = false;
    for (size_t i = 0; i < merge->sides[CHANGED].count; i++) {
        const struct git_entry *entry = &merge->sides[CHANGED].items[i];
        struct unit *unit = entry->key ? unit_of(merge, entry) : NULL;
        has_header &= entry->key != NULL;
        if (!unit || !is_taken(merge, unit) || unit->is_written)
            continue;
        end_line(out);
        if (!has_header)
            git_entry_format_header(entry, out);
        has_header = true;
        write_once(unit, out);
    }
}

static enum git_merge_result merge_versions(const struct span versions[SIDE_COUNT],
                                            const struct git_merge_filter *filter,
                                            struct buffer *out)
{
    struct merge merge = {.filter = filter};
    read_side(&merge, TARGET, versions[TARGET]); /* first, for its remotes */
    read_side(&merge, BASE, versions[BASE]);
    read_side(&merge, CHANGED, versions[CHANGED]);
    if (!merge.failed) {
        judge_removed_remotes(&merge);
        rewrite_target(&merge, versions[TARGET], out);
        append_new(&merge, out);
    }
    for (size_t side = 0; side < SIDE_COUNT; side++)
        git_entries_clear(&merge.sides[side]);
    map_clear(&merge.units, free_unit);
    if (merge.failed || out->failed)
        return GIT_MERGE_FAILED;
    return merge.is_partial ? GIT_MERGE_PARTIAL : GIT_MERGE_WHOLE;
}

enum git_merge_result git_merge_onto(struct span base, struct span changed, struct span target,
                                     struct buffer *out)
{
    return merge_versions((struct span[]){base, changed, target}, NULL, out);
}

/* Twice, since a branch may name a remote only once that has been taken. */
enum git_merge_result git_merge_harmless(struct span base, struct span changed,
                                         struct git_merge_filter filter, struct buffer *out)
{
    AUTO_BUFFER struct buffer first = {0};
    if (merge_versions((struct span[]){base, changed, base}, &filter, &first) == GIT_MERGE_FAILED)
        return GIT_MERGE_FAILED;
    return merge_versions((struct span[]){base, changed, buffer_span(&first)}, &filter, out);
}
