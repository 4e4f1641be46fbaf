#include "files/view_codec.h"

static void transfer_content(struct codec *codec, const struct view *view, struct span *content)
{
    bool is_shared = !codec->is_reading && view_shares(view, *content);
    CODEC_VALUE(codec, is_shared);
    if (!is_shared) {
        codec_span(codec, content);
        return;
    }
    size_t offset = codec->is_reading ? 0 : (size_t)(content->data - view->shared.data);
    CODEC_VALUE(codec, offset);
    CODEC_VALUE(codec, content->length);
    codec->failed |=
        offset >= view->shared.length || content->length > view->shared.length - offset;
    if (!codec->failed)
        content->data = view->shared.data + offset;
}

static void transfer_entry(struct codec *codec, const struct view *view, struct view_entry *entry,
                           bool with_content)
{
    CODEC_VALUE(codec, entry->kind);
    CODEC_VALUE(codec, entry->rank);
    CODEC_VALUE(codec, entry->stand_in_mode);
    CODEC_VALUE(codec, entry->takes_writes);
    CODEC_VALUE(codec, entry->discards_writes);
    CODEC_VALUE(codec, entry->is_protected);
    CODEC_VALUE(codec, entry->is_granted);
    CODEC_VALUE(codec, entry->is_device);
    CODEC_VALUE(codec, entry->is_optional);
    CODEC_VALUE(codec, entry->is_home);
    CODEC_VALUE(codec, entry->is_fallback);
    CODEC_VALUE(codec, entry->is_private_home);
    CODEC_VALUE(codec, entry->is_layer_part);
    CODEC_VALUE(codec, entry->needs_layer);
    CODEC_VALUE(codec, entry->is_own_copy);
    CODEC_VALUE(codec, entry->makes_mount_point);
    codec_text(codec, &entry->path);
    if (with_content || entry->kind == VIEW_LAYER)
        transfer_content(codec, view, &entry->content);
}

static bool read_entry(struct codec *codec, struct view *view, bool with_content)
{
    struct view_entry entry = {0};
    transfer_entry(codec, view, &entry, with_content);
    if (codec->failed || !view_put(view, entry, &(struct error){0}))
        return false;
    struct view_entry *added = view->entries[view->count - 1];
    codec_strings(codec, &added->pins);
    for (size_t i = 0; i < added->pins.count; i++)
        if (!map_add(&view->pinned, span_of(added->pins.items[i]), added))
            return false;
    return true;
}

void view_transfer(struct codec *codec, struct view *view, bool with_content)
{
    size_t count = view->count;
    CODEC_VALUE(codec, count);
    for (size_t i = 0; i < count && !codec->failed; i++) {
        if (codec->is_reading) {
            codec->failed |= !read_entry(codec, view, with_content);
        } else {
            transfer_entry(codec, view, view->entries[i], with_content);
            codec_strings(codec, &view->entries[i]->pins);
        }
    }
}
