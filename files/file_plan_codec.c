#include "files/file_plan_codec.h"

#include "files/view_codec.h"

static bool index_paths(struct map *known, const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!map_add(known, span_of(paths->items[i]), paths->items[i]))
            return false;
    return true;
}

static void transfer_protection(struct codec *codec, struct protection *protection)
{
    codec_strings(codec, &protection->lifted);
    codec_strings(codec, &protection->present);
    codec_strings(codec, &protection->absent);
    codec_strings(codec, &protection->git_configs);
    codec_strings(codec, &protection->references);
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        codec_strings(codec, &protection->of_class[class]);
        codec_strings(codec, &protection->globs[class]);
    }
    if (codec->is_reading)
        codec->failed |= !index_paths(&protection->known, &protection->present) ||
                         !index_paths(&protection->known, &protection->absent);
}

void file_plan_transfer(struct codec *codec, struct file_plan *files)
{
    CODEC_VALUE(codec, files->paranoid);
    CODEC_VALUE(codec, files->quiet);
    CODEC_VALUE(codec, files->is_overlaid);
    CODEC_VALUE(codec, files->can_hold);
    CODEC_VALUE(codec, files->is_unwatched);
    CODEC_VALUE(codec, files->allows_namespaces);
    CODEC_VALUE(codec, files->scratch_is_closed);
    CODEC_VALUE(codec, files->opens_all_for_writing);
    CODEC_VALUE(codec, files->records);
    CODEC_VALUE(codec, files->agent_folder);
    view_transfer(codec, &files->view, false);
    transfer_protection(codec, &files->protection);
    command_sets_transfer(codec, &files->commands);
    command_search_transfer(codec, &files->search);
    codec_strings(codec, &files->trees);
    codec_strings(codec, &files->guarded);
    codec_strings(codec, &files->admin_hidden);
    codec_strings(codec, &files->admin_protected);
}
